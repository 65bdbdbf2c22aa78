"""`kindlab anchor`."""

import re
from typing import Annotated

import typer

from kindlab.claims.claim import Claim
from kindlab.cli.common import Flags, Labs, console, say, with_settings
from kindlab.errors import UsageError, suggest
from kindlab.lessons import lesson_file
from kindlab.lessons.folder import Lessons
from kindlab.lessons.lesson_file import Anchor
from kindlab.lessons.text import LessonText, Passage
from kindlab.plugin import catalogue
from kindlab.report.terminal import show_indented
from kindlab.settings import Settings
from kindlab.text.plain import shortened, some_of

_FORMS = 'A few words of a sentence, "first words ... last words", or lines such as 47 or 47-48.'


@with_settings("lessons")
def anchor(
    flags: Flags,
    claim_id: Annotated[str, typer.Argument(metavar="LAB/CLAIM")],
    wanted: Annotated[list[str], typer.Argument(metavar="PASSAGE...", help=_FORMS)],
    file: Annotated[
        str | None, typer.Option(metavar="NAME", help="The lesson. Default: the lab's.")
    ] = None,
    quote: Annotated[
        bool, typer.Option("--quote", help="Store the words, for a text that is your own.")
    ] = False,
    labs: Labs = None,
) -> None:
    """Tie a claim to the passages of its lesson that it rests on."""
    settings = Settings.load(flags, labs)
    lessons, claim = Lessons(settings).require(), _claim(settings, claim_id)
    name = file or lesson_file.read(lesson_file.path_for(claim)).file
    if name and name not in lessons.paths:
        raise UsageError(f"{lessons.root} has no lesson {name}.", suggest(name, lessons.paths))
    texts = [lessons.text(each) for each in ([name] if name else lessons.paths)]
    passages = list(dict.fromkeys(_passage(texts, each) for each in wanted))
    for passage in passages:
        lessons.text(passage.file).check_unique(passage)
    anchors = [
        Anchor(
            passage.line,
            passage.file,
            fingerprint="" if quote else passage.fingerprint,
            quote=passage.text if quote else "",
            has_twin=lessons.has_twin(passage),
        )
        for passage in passages
    ]
    path = lesson_file.write(claim, anchors)
    for passage in passages:
        say(f"{passage.file}:{passage.line}", "bold")
        show_indented(console, passage.text, 2)
    say(f"Anchored {claim.id} in {path}.")


def _claim(settings: Settings, claim_id: str) -> Claim:
    chosen = catalogue.chosen(settings, [claim_id])[0]
    chosen.check_loaded()
    for claim in chosen.claims:
        if claim.id == claim_id and not claim.is_page:
            return claim
    raise UsageError(f"{claim_id} is not one claim of a lab.", "`kindlab list` shows them all.")


def _passage(texts: list[LessonText], wanted: str) -> Passage:
    if lines := re.fullmatch(r"([0-9]{1,7})(?:-([0-9]{1,7}))?", wanted):
        if len(texts) > 1:
            raise UsageError(
                "There are several lessons to count lines in.", "Name one with --file."
            )
        return texts[0].on_lines(int(lines[1]), int(lines[2] or lines[1]))
    found, words = [it for text in texts for it in text.with_words(wanted)], shortened(wanted, 60)
    if not found:
        names = some_of([text.name for text in texts])
        raise UsageError(f'"{words}" is not in {names}.', f"Copy it from the lesson. {_FORMS}")
    if len(found) > 1:
        places = some_of([f"{passage.file}:{passage.line}" for passage in found])
        raise UsageError(f'"{words}" stands at {places}.', "Give more words, or the line.")
    return found[0]
