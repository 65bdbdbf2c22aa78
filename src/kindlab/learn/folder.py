"""The learner's folder, in which `.yml` is as good as `.yaml`."""

from dataclasses import dataclass
from pathlib import Path

from kindlab.learn import yaml_file
from kindlab.learn.task import Unsolved


@dataclass(frozen=True)
class Folder:
    path: Path

    def locate(self, name: str) -> Path | None:
        spellings = [self.path / name, (self.path / name).with_suffix(".yml")]
        return next((path for path in spellings if path.is_file()), None)

    def read(self, name: str) -> yaml_file.YamlFile:
        if not (path := self.locate(name)):
            # Notepad appends .txt unseen.
            near = sorted(found.name for found in self.path.glob(f"{Path(name).stem}.*"))
            found = f"only {', '.join(near)}" if near else "no such file"
            look = "Write it there, or name your folder with --dir."
            raise Unsolved(f"{name} in {self.path}", found, look)
        return yaml_file.read(path)

    def yaml_files(self) -> list[Path]:
        return sorted(p for p in self.path.glob("*.y*ml") if p.suffix in {".yaml", ".yml"})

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
