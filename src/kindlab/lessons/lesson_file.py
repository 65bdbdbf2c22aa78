"""A lab's lesson.toml: which text it is about, on which versions, and where each claim stands."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from kindlab.claims import ids
from kindlab.claims.claim import Claim
from kindlab.course.toml_file import Section, TomlFile, form
from kindlab.errors import UsageError
from kindlab.host import files
from kindlab.lessons.text import FINGERPRINT, fingerprint_of

NAME = "lesson.toml"
_MANUAL = "docs/guides/anchors.md"


@dataclass(frozen=True)
class Anchor(Section):
    line: int = 1  # where it stood, for those who do not have the lesson
    file: str = ""  # if it is not the lesson's
    fingerprint: Annotated[str, form(FINGERPRINT, "as `kindlab anchor` wrote it")] = ""
    quote: Annotated[str, form(r"(?s).*\w.*", "the passage's words")] = ""
    has_twin: bool = False  # in another file, where finding it does not mean that it has moved

    @property
    def sought(self) -> str:
        return self.fingerprint or fingerprint_of(self.quote)


@dataclass(frozen=True)
class LessonFile(Section):
    file: str = ""
    preface: str = ""  # of its sheet
    versions: dict[str, str] = field(default_factory=dict)
    anchors: dict[str, list[Anchor]] = field(default_factory=dict)


def path_for(claim: Claim) -> Path:
    return Path(claim.file).with_name(NAME)


def read(path: Path) -> LessonFile:
    if not path.exists():
        return LessonFile()
    toml = TomlFile.read(path, _MANUAL)
    lesson = toml.checked(LessonFile, toml.table)
    for name, anchors in lesson.anchors.items():
        for number, anchor in enumerate(anchors):
            if bool(anchor.fingerprint) == bool(anchor.quote) or not (anchor.file or lesson.file):
                problem = "needs a file, and either a fingerprint or a quote"
                raise toml.wrong(["anchors", name, number], problem, "`kindlab anchor` writes it.")
    return lesson


def write(claim: Claim, anchors: Sequence[Anchor]) -> Path:
    """Replaces that claim's anchors, and keeps the rest of the file as it is."""
    import tomlkit  # late, since it is slow to import

    path = path_for(claim)
    document = tomlkit.parse(TomlFile.read(path, _MANUAL).text if path.exists() else "")
    own = document.setdefault("file", anchors[0].file)
    listed = tomlkit.array().multiline(len(anchors) > 1)
    for anchor in anchors:
        entry = tomlkit.inline_table()
        entry.update({key: it for key, it in vars(anchor).items() if it and it != own})
        listed.append(entry)
    document.setdefault("anchors", tomlkit.table())[ids.name_of(claim.id)] = listed
    try:
        return files.replace(path, document.as_string())
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.", "Make it writable.") from None
