import os
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from kindlab.changes.selection import divide
from kindlab.course.course import load
from kindlab.pages.library import Library
from kindlab.plugin import catalogue
from kindlab.settings import Settings


@dataclass
class Repo:
    """A real Git repository, whose branch `main` is what a change is compared with."""

    root: Path

    def git(self, *words):
        subprocess.run(["git", *words], cwd=self.root, check=True, capture_output=True, timeout=60)

    def write(self, files):
        """None deletes a file, a Path makes a link, and a pair replaces one text by another."""
        for name, text in files.items():
            (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(text, tuple):
                assert text[0] in path.read_text()
                path.write_text(path.read_text().replace(*text))
                continue
            path.unlink(missing_ok=True)
            if isinstance(text, Path):
                path.symlink_to(text)
            elif text is not None:
                path.write_text(textwrap.dedent(text))

    def commit(self, files):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--message=More")

    def changed(self, *names, ref="main"):
        settings = Settings.load()
        library = Library(load(settings.course))
        chosen = catalogue.chosen(settings, names, library)[0]
        chosen.check_loaded()
        return divide(chosen.claims, ref, settings, library)

    def touched_by(self, files):
        """By the last parts of their ids."""
        self.write(files)
        return {Path(claim_id).stem for claim_id in self.changed().touched}


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Ann")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "ann@example.com")
    (made := Repo(tmp_path.resolve() / "repo")).root.mkdir()
    made.git("init", "--initial-branch=main", "--template=")
    monkeypatch.chdir(made.root)
    return made
