"""Starts git in a folder, whatever the caller's language, and even from within a hook."""

from pathlib import Path

from kindlab.host import process

_TIME_LIMIT = 120
# Git sets these for its hooks, as paths that hold only in the folder where the hook starts.
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_OPTIONS = ("-c", "core.quotePath=true", "-c", "diff.autoRefreshIndex=true")


def run_git(folder: Path, *arguments: str, stdin: str = "") -> process.Finished:
    env = process.environment_without(*_OF_A_HOOK) | {"LC_ALL": "C"}
    command = ["git", "-C", str(folder), *_OPTIONS, *arguments]
    return process.run(command, env=env, stdin=stdin, timeout=_TIME_LIMIT, check=False)
