"""The commands that a lesson shows, and whether another command is one of them, as typed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from kindlab.lessons import prose
from kindlab.lessons.text import LessonText
from kindlab.pages.read import markdown, session, shell

_REMARK = re.compile(r"""('[^']*'|"[^"]*")|\s(?:#|->|\u2192|<--)\s.*""")
_ELISION = re.compile(rf"{shell.PLACEHOLDER.pattern}|(?<!\S)\.\.\.(?!\S)")
_ASSIGNMENT = re.compile(r"\s*(\w+)=\S+\s*(.*)")


@dataclass(frozen=True)
class Command:
    file: str
    line: int
    text: str

    def is_typed_as(self, typed: str) -> bool:
        """Word for word, with anything in the place of a placeholder."""
        return bool(self._pattern.fullmatch(typed))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        plain = words_of(self.text)
        gaps = iter(".*" if gap == "..." else r"\S+?" for gap in _ELISION.findall(plain))
        parts = _ELISION.split(plain)
        return re.compile("".join(re.escape(part) + next(gaps, "") for part in parts))


def words_of(command: str) -> str:
    """On one line, without its comments."""
    bare = _REMARK.sub(lambda found: found[1] or "", command.replace("\\\n", " "))
    return " ".join(bare.split())


def commands_in(lesson: LessonText) -> list[Command]:
    if lesson.blocks is None:
        typed = list(_in_plain_text(lesson))
    else:
        code = (block for block in lesson.blocks if isinstance(block, markdown.Code))
        typed = [each for block in code for each in session.commands_in(block)]
    return [Command(lesson.name, each.line, each.text) for each in typed]


def _in_plain_text(lesson: LessonText) -> Iterator[session.Typed]:
    lines, end = lesson.source.split("\n"), 0
    for number, line in enumerate(lines, 1):
        if number <= end or not session.looks_like_a_command(line.lstrip()):
            continue
        is_prose = prose.is_prose(line) or number - 1 in lesson.wrapped
        if not line.lstrip().startswith("$ ") and (is_prose or _is_printed_value(line, lesson)):
            continue
        if typed := session.first_command(number, [line.lstrip(), *lines[number:]]):
            end = number + typed.text.count("\n")
            yield typed


def _is_printed_value(line: str, lesson: LessonText) -> bool:
    """Such as code=1, which would set a variable that nothing reads."""
    found = _ASSIGNMENT.match(line)
    if not found or "$(" in line or session.looks_like_a_command(found[2]):
        return False
    return not re.search(rf"\$\{{?{found[1]}\b", lesson.source)
