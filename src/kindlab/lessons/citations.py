"""What a report says of each claim's place in its lesson. See docs/reference/report.md."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from kindlab.claims import ids
from kindlab.claims.claim import Claim
from kindlab.lessons import lesson_file
from kindlab.lessons.folder import Lessons
from kindlab.lessons.lesson_file import Anchor


@dataclass(frozen=True)
class Citation:
    passages: list[dict[str, Any]]
    lesson: dict[str, Any]


def of(claims: Iterable[Claim], lessons: Lessons) -> dict[str, Citation]:
    """By id. A page is its own text, and has none."""
    read, found = cache(lesson_file.read), {}
    for claim in (claim for claim in claims if not claim.is_page):
        lesson = read(lesson_file.path_for(claim))
        anchors = lesson.anchors.get(ids.name_of(claim.id), [])
        facts = {"file": lesson.file, "versions": lesson.versions, "preface": lesson.preface}
        found[claim.id] = Citation(
            [looked_up(_unread(anchor, lesson.file), lessons) for anchor in anchors],
            {key: value for key, value in facts.items() if value},
        )
    return found


def looked_up(passage: dict[str, Any], lessons: Lessons) -> dict[str, Any]:
    """With its place and words as they are now. It stays as it is if its lesson is not at hand."""
    place, may_move = (passage["file"], passage["line"]), not passage.get("has_twin")
    if found := lessons.find(passage["fingerprint"], *place, may_move=may_move):
        return passage | vars(found) | {"changed": False}
    return passage | {"changed": True} if passage["file"] in lessons.paths else passage


def _unread(anchor: Anchor, file: str) -> dict[str, Any]:
    return {
        "file": anchor.file or file,
        "line": anchor.line,
        "fingerprint": anchor.sought,
        "has_twin": anchor.has_twin,
        "text": anchor.quote or None,
        "changed": None,
    }
