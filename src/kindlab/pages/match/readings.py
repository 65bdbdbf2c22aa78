"""The ways to read the output that a page shows, strictest first. One must agree.

Each of the later ones is for a form in which authors leave something out without saying so.
"""

import re
from collections.abc import Iterable, Iterator

from kindlab.pages.match import noise
from kindlab.pages.match.comparison import GAP
from kindlab.pages.match.lines import Shown
from kindlab.pages.match.volatile import is_header
from kindlab.pages.plan.model import Step

Reading = tuple[list[Shown], str]  # with what a reader of the report should know of it

_WARNING = re.compile(r"(?i)warning\b|level=WARN|Flag --")
# A pod that is on its way, or anything that is seconds old and has nothing ready yet.
_PASSING = re.compile(
    r"\s(?:ContainerCreating|PodInitializing|Terminating|Init:\d+/\d+)\s"
    r"|\s0/[1-9]\d*\s+(?:(?:Pending|Running|\d+)\s+0\s+|\d+s\s+)?[0-5]s(?:\s|$)"
)


def of(step: Step, output: str) -> Iterator[Reading]:
    lines = [Shown(line.text, line.number) for line in step.shown if line.text.strip()]
    effects = step.effects
    verbs = {tool.verb for tool in effects.tools}
    if effects.is_endless and "get" not in verbs:
        yield [GAP, *lines, GAP], ""
    elif effects.is_endless or any("watch" in call.wrappers for call in effects.script.calls):
        lines = [line for line in lines if not line.text.startswith("Every ")]
        yield [*lines, *[GAP] * effects.is_endless], ""
        lasting = [line for line in lines[1:] if not (_PASSING.search(line.text) or line.is_gap)]
        if effects.is_endless:
            yield [*lines[:1], GAP, *lasting[-1:], GAP], "Of a watch, the last row is compared."
    elif (effects.prints_a_document or "logs" in verbs) and not _begins_alike(lines, output):
        yield [GAP, *lines, *[GAP] * effects.prints_a_document], ""
    else:
        yield lines, ""
    is_cut_short = "\nEvents:" in output and "Events:" not in step.shown_text
    if "describe" in verbs and lines and is_cut_short:
        yield [*lines, GAP], ""
        if lines[0].is_gap or not _begins_alike(lines, output):
            picked = [each for line in lines for each in (GAP, line)]
            yield [*picked, GAP], "The page picks some lines out, so only those are compared."
    if "get" in verbs and any(_PASSING.search(line.text) for line in lines):
        yield _names_only(lines), "The page shows a passing moment, so only names are compared."


def _begins_alike(lines: list[Shown], output: str) -> bool:
    """By the first word alone: an output whose first line has changed is still shown whole."""

    def first_word(texts: Iterable[str]) -> list[str]:
        telling = (text for text in texts if not (noise.is_noise(text) or _WARNING.match(text)))
        return next(filter(None, (text.split()[:1] for text in telling)), [])

    shown = first_word(line.text for line in lines)
    return not shown or lines[0].is_gap or shown == first_word(output.split("\n"))


def _names_only(lines: list[Shown]) -> list[Shown]:
    """Which rows there are, and how many, depends on the moment too."""
    header = [line for line in lines[:1] if is_header(line.text)]
    lasting = (line for line in lines[len(header) :] if "Terminating" not in line.text)
    first = next((line for line in lasting if not line.is_gap), None)
    return (
        [*header, GAP, Shown(f"{first.text.split()[0]} ...", first.number), GAP] if first else [GAP]
    )
