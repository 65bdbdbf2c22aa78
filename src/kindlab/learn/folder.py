"""The learner's folder, in which `.yml` is as good as `.yaml`."""

import shutil
import stat
from dataclasses import dataclass
from pathlib import Path

from kindlab.learn import yaml_file
from kindlab.learn.task import Unsolved
from kindlab.text.translation import tr

ANSWERS = "answers.yaml"


@dataclass(frozen=True)
class Folder:
    path: Path

    def locate(self, name: str) -> Path | None:
        spellings = [self.path / name, (self.path / name).with_suffix(".yml")]
        return next((path for path in spellings if path.is_file()), None)

    def read(self, name: str) -> yaml_file.YamlFile:
        if not (path := self.locate(name)):
            # Notepad appends .txt unseen.
            near = ", ".join(sorted(it.name for it in self.path.glob(f"{Path(name).stem}.*")))
            raise Unsolved(
                tr("{name} in {folder}", name=name, folder=self.path),
                tr("only {files}", files=near) if near else tr("no such file"),
                tr("Write it there, or name your folder with --dir."),
            )
        return yaml_file.read(path)

    def yaml_files(self) -> list[Path]:
        """All but the answers."""
        paths = [p for p in self.path.glob("*.y*ml") if p.suffix in {".yaml", ".yml"}]
        return sorted(path for path in paths if path != self.locate(ANSWERS))

    def add(self, name: str, text: str) -> Path:
        """Writes a file. If the learner has another of that name, this one goes beside it."""
        path, number = self.locate(name) or self.path / name, 0
        while path.exists():
            if path.is_file() and path.read_bytes() == text.encode():
                return path
            number += 1
            path = self.path / f"{name}.solution{number if number > 1 else ''}"
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
        return path

    def copy_in(self, source: Path, name: str) -> bool:
        """Copies a file or a folder, unless the learner has one of that name."""
        target = self.path / name
        if target.exists() or target.is_symlink() or (name.endswith(".yaml") and self.locate(name)):
            return False
        for file in [source, *sorted(source.rglob("*"))]:
            copy = target / file.relative_to(source)
            copy.mkdir() if file.is_dir() else shutil.copyfile(file, copy)
            # Only this bit of its mode: the source may be in a read-only package or cache.
            copy.chmod(copy.stat().st_mode | file.stat().st_mode & stat.S_IXUSR)
        return True
