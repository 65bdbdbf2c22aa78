"""Finds Argo CD's objects in the learner's folder, whatever the files are called."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kindlab.learn import Unsolved, Work, YamlFile, expect, tr

from .shapes import Manifest, at, rows

_API_VERSION = "argoproj.io/v1alpha1"
_TELLING_FIELD = {"AppProject": "sourceRepos", "ApplicationSet": "generators"}


@dataclass(frozen=True)
class Written:
    file: str
    manifest: Manifest


def written(work: Work, kind: str, needed: int = 1) -> list[Written]:
    """Newest first. A file with a mistake matters only if the others lack what is needed."""
    found: list[Written] = []
    mistakes: list[Unsolved] = []
    paths = [path for path in work.folder.yaml_files() if path.is_file()]
    for path in sorted(paths, key=lambda path: -path.stat().st_mtime):
        try:
            file = work.folder.read(path.name)
        except Unsolved as unreadable:
            mistakes += [unreadable] if _mentions(path, kind) else []
            continue
        for document in file.documents:
            for manifest in rows(document, "items") or [document]:
                try:
                    found += [Written(path.name, manifest)] if _is(kind, manifest, file) else []
                except Unsolved as mistake:
                    mistakes.append(mistake)
        mistakes += _run_together(file) if _mentions(path, kind) else []
    if mistakes and len(found) < needed:
        raise mistakes[0]
    expect(
        found,
        tr("an {kind} in the YAML files of {folder}", kind=kind, folder=work.folder.path),
        found=tr("none"),
        look=tr("Any file name that ends in .yaml will do. Name another folder with --dir."),
    )
    return found


def _is(kind: str, manifest: object, file: YamlFile) -> bool:
    given = at(manifest, "kind")
    if str(given).lower() != kind.lower() and not at(manifest, "spec", _TELLING_FIELD[kind]):
        return False
    expect(
        given == kind,
        tr("`kind: {kind}` in {file}", kind=kind, file=file.path.name),
        found=f"kind: {given}" if given else tr("none"),
        look=tr("A kind must be spelled exactly, with its capital letters."),
    )
    expect(
        at(manifest, "apiVersion") == _API_VERSION and at(manifest, "metadata", "name"),
        tr(
            "the {kind} in {file} to have apiVersion: argoproj.io/v1alpha1 and a metadata.name",
            kind=kind,
            file=file.path.name,
        ),
        found=f"apiVersion: {at(manifest, 'apiVersion') or ''}, "
        f"metadata.name: {at(manifest, 'metadata', 'name') or ''}",
        look=tr("kubectl refuses it without them."),
    )
    return True


def _run_together(file: YamlFile) -> list[Unsolved]:
    return [
        Unsolved(
            tr("a line of --- between the objects of {file}", file=file.path.name),
            tr(
                "`apiVersion` on lines {first} and {second} of one object",
                first=first,
                second=second,
            ),
            tr("Without that line, the second object replaces the first."),
        )
        for key, first, second in file.repeated
        if key == "apiVersion"
    ]


def _mentions(path: Path, kind: str) -> bool:
    with suppress(OSError), path.open("rb") as file:
        text = file.read(1 << 20).replace(b"\0", b"").lower()  # UTF-16 has a zero in each letter
        return kind.lower().encode() in text
    return True
