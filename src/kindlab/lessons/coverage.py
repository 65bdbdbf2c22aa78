"""How well a course's claims and pages still fit its lessons."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kindlab.claims.claim import Claim
from kindlab.errors import UsageError
from kindlab.lessons import citations
from kindlab.lessons.commands import Command, commands_in, words_of
from kindlab.lessons.folder import Lessons
from kindlab.pages.plan.model import Action, Page
from kindlab.text.plain import some_of

_PROGRAMS = {"kubectl": "kubectl ", "helm": "helm ", "shell": "", "demo": ""}
_WHOLE_COMMAND = {"fails", "background", "show"}
_NOWHERE = "No page or experiment has it as typed."


@dataclass(frozen=True)
class Coverage:
    claims: int
    changed: dict[str, list[dict[str, Any]]]  # by id, the passages that are no longer there
    unanchored: list[str]
    commands: int
    uncovered: dict[Command, str]  # with the reason


def of(
    claims: Sequence[Claim], pages: Sequence[Page], lessons: Lessons, *, is_whole: bool
) -> Coverage:
    """Unless it is the whole course, only the lessons that these claims rest on are read."""
    cited = citations.of(claims, lessons)
    passages = [passage for each in cited.values() for passage in each.passages]
    files = {passage["file"] for passage in passages}
    if files and files.isdisjoint(lessons.paths):
        cause = f"{lessons.root} holds none of these lessons: {some_of(sorted(files))}."
        raise UsageError(cause, "Give their folder with --lessons DIR.")
    files |= {each.lesson.get("file") for each in cited.values()}
    read = [name for name in lessons.paths if is_whole or name in files]
    commands = [command for name in read for command in commands_in(lessons.text(name))]
    # Here, a passage whose whole file is missing has gone too.
    lost = {
        claim_id: [passage for passage in each.passages if passage["changed"] is not False]
        for claim_id, each in cited.items()
    }
    return Coverage(
        len(cited),
        {claim_id: passages for claim_id, passages in lost.items() if passages},
        [claim_id for claim_id, each in cited.items() if not each.passages],
        len(commands),
        dict(_uncovered(commands, claims, pages, lessons)),
    )


def _uncovered(
    commands: Iterable[Command], claims: Sequence[Claim], pages: Sequence[Page], lessons: Lessons
) -> Iterator[tuple[Command, str]]:
    placed = [(page.file.path, step) for page in pages for step in page.steps]
    own = {(path, step.line): step for path, step in placed}  # for a lesson that is a page
    typed = [(words_of(step.command), step) for _, step in placed]
    files = {Path(claim.file) for claim in claims if not claim.is_page}
    in_experiments = {words_of(command) for file in files for command in _typed_in(file)}
    for command in commands:
        itself = own.get((lessons.paths[command.file], command.line))
        steps = [itself] if itself else [it for words, it in typed if command.is_typed_as(words)]
        if steps and all(step.action == Action.SKIP for step in steps):
            yield command, steps[0].reason
        elif not steps and not any(map(command.is_typed_as, in_experiments)):
            yield command, _NOWHERE


def _typed_in(file: Path) -> Iterator[str]:
    """The commands that experiments spell out in one piece, as in kubectl("get pods")."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        match node:
            case ast.Call(func=called, args=[ast.Constant(value=str(text))]):
                fixture, _, method = ast.unparse(called).partition(".")
                if fixture in _PROGRAMS and method in {"", *_WHOLE_COMMAND}:
                    yield from (_PROGRAMS[fixture] + each for each in {text, *text.split("\n")})
