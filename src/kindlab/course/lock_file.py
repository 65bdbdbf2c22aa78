"""kindlab.lock: the digest of each image, chart and file that a course names."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Self

from kindlab.course.toml_file import Section, TomlFile, form
from kindlab.errors import UsageError
from kindlab.host import files

_FORMAT = 1
_HEADING = "# Written by `kindlab lock`. Commit it, and do not edit it.\n"
Digest = Annotated[str, form("sha256:[0-9a-f]{64}", "sha256: and 64 hexadecimal digits")]


def path_in(root: Path) -> Path:
    return root / "kindlab.lock"


@dataclass(frozen=True)
class Lock(Section):
    format: int = _FORMAT
    images: dict[str, Digest] = field(default_factory=dict)  # by short name
    charts: dict[str, Digest] = field(default_factory=dict)  # by "NAME VERSION"
    files: dict[str, Digest] = field(default_factory=dict)  # by URL, or by path in the course

    @classmethod
    def read(cls, root: Path) -> Self:
        if not (path := path_in(root)).exists():
            return cls()
        try:
            file = TomlFile.read(path)
            if file.table.get("format", _FORMAT) != _FORMAT:
                raise UsageError(f"{path} is of a format that this kindlab does not know.")
            return file.checked(cls, file.table)
        except UsageError as error:
            fix = "Restore it from version control, or delete it and run `kindlab lock`."
            raise UsageError(error.cause, fix) from None

    @property
    def tables(self) -> dict[str, dict[str, str]]:
        return {"image": self.images, "chart": self.charts, "file": self.files}

    def write(self, root: Path) -> None:
        import tomlkit  # late, since only one command writes

        ordered = {k: dict(sorted(v.items())) for k, v in asdict(self).items() if k != "format"}
        files.replace(path_in(root), _HEADING + tomlkit.dumps({"format": _FORMAT} | ordered))
