"""Asks git what differs between the working tree and the commit at which it left a REF."""

import ast
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.host.git import run_git
from kindlab.host.process import Finished

_UNTRACKED = ("ls-files", "--others", "--exclude-standard")
_WHOLE_HISTORY = "Run `git fetch --unshallow`. On GitHub, give actions/checkout `fetch-depth: 0`."


@dataclass(frozen=True)
class Repository:
    top: Path

    @classmethod
    def around(cls, folder: Path) -> Self:
        if not shutil.which("git"):
            raise EnvironmentFailure("--changed needs git, which is not on PATH.", "Install it.")
        asked = run_git(folder, "rev-parse", "--show-cdup")
        if "not a git repository" in asked.stderr:
            raise UsageError(
                f"--changed needs a Git repository, and {folder} is in none.",
                "Run it in a clone of the course, or leave out --changed.",
            )
        return cls((folder / _said(asked)).resolve())

    def merge_base(self, ref: str) -> str:
        if not (commit := self._commit(ref)):
            raise UsageError(f"--changed is {ref!r}, but git knows no such commit.", self._fix(ref))
        if not self._commit("HEAD"):
            raise UsageError("The current branch has no commit yet.", "Leave out --changed.")
        asked = run_git(self.top, "merge-base", commit, "HEAD")
        if asked.status == 1:
            cause = f"{ref} and HEAD have no commit in common"
            if self._is_shallow():
                raise UsageError(f"{cause} in this shallow clone.", _WHOLE_HISTORY)
            raise UsageError(f"{cause}.", "Name the branch from which this one was made.")
        return _said(asked)

    def changed_since(self, commit: str) -> list[Path]:
        """Whether committed, staged or untracked. A file that was renamed has both its names."""
        diff = "diff", "--name-only", "--no-renames", "--ignore-submodules=none", commit, "--"
        return sorted({*self._paths(*diff), *self._paths(*_UNTRACKED)})

    def ignored(self) -> set[Path]:
        """Files and whole folders, of whose changes git knows nothing."""
        return set(self._paths(*_UNTRACKED, "--ignored", "--directory"))

    def text_at(self, commit: str, path: Path) -> str:
        """Empty if the file was not there."""
        asked = run_git(self.top, "cat-file", "blob", f"{commit}:{os.path.relpath(path, self.top)}")
        return asked.stdout.removeprefix("\ufeff")

    def _commit(self, ref: str) -> str:
        if ref[:1] in {"", "-", "^"}:  # git would take it for an option, or for a range
            return ""
        asked = run_git(self.top, "rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}")
        return "" if asked.status else asked.stdout.strip()

    def _fix(self, ref: str) -> str:
        if self._commit(f"origin/{ref}"):
            return f"Did you mean origin/{ref}?"
        if self._is_shallow():
            return f"This clone is shallow, and may lack it. {_WHOLE_HISTORY}"
        return "Name one branch, tag or commit, such as origin/main. You may have to fetch it."

    def _is_shallow(self) -> bool:
        return _said(run_git(self.top, "rev-parse", "--is-shallow-repository")) == "true"

    def _paths(self, *arguments: str) -> list[Path]:
        return [
            self.top / _unquoted(it) for it in _said(run_git(self.top, *arguments)).splitlines()
        ]


def _said(asked: Finished) -> str:
    if asked.status:
        raise EnvironmentFailure(asked.describe())
    return asked.stdout.rstrip("\n")


def _unquoted(name: str) -> str:
    """Git writes an unusual name as a C string, which keeps bytes that are not UTF-8."""
    return os.fsdecode(ast.literal_eval(f"b{name}")) if name.startswith('"') else name
