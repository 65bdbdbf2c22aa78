"""Questions to git, which may be missing, about a folder that may be no clone."""

import shutil
from pathlib import Path

from kindlab.host.git import run_git


def ask(folder: Path, *words: str, stdin: str = "") -> str:
    """Nothing if git has no answer."""
    if not shutil.which("git"):
        return ""
    answer = run_git(folder, *words, stdin=stdin)
    return "" if answer.status else answer.stdout.removesuffix("\n")


def repository_around(folder: Path) -> Path | None:
    """A home folder that is a clone holds its owner's settings, and no course."""
    clones = (each for each in (folder, *folder.parents) if (each / ".git").exists())
    return next((each for each in clones if each == folder or each != Path.home()), None)
