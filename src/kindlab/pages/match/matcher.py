"""Sets what a step printed against the page, by the first reading that agrees or the closest."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from kindlab.pages.match import readings
from kindlab.pages.match.comparison import Comparison
from kindlab.pages.match.volatile import Context
from kindlab.pages.plan.model import Step

_REMOVED = re.compile(r'^pod "[^"]+" deleted.*\n?', re.MULTILINE)
_LISTS_FILES = re.compile(r"(?:^|-- )ls(?: -[aAF1]+)?(?: [^\s|-]\S*)*$")
_LISTS_VARIABLES = re.compile(r"(?:^|-- )(?:print)?env$")
_MOST_SHARED = 8


@dataclass(frozen=True)
class Matcher:
    context: Context
    strangers: Collection[str] = ()  # the names of other people's objects

    def __call__(
        self, step: Step, outputs: list[str], *, needs_last: bool
    ) -> tuple[Comparison, str]:
        """`outputs` ends with the step's own, after those that may share the page's block."""
        context, strictest = self._context_of(step), []
        for shared in _runs_of(outputs[-_MOST_SHARED:], needs_last):
            text = self._as_a_reader_sees(step, shared)
            for number, (lines, remark) in enumerate(readings.of(step, text)):
                if (comparison := Comparison(lines, text, context)).agrees:
                    return comparison, remark
                strictest += [] if number else [comparison]
        if len(strictest) == 1:  # which spares the diff, while a command is still being repeated
            return strictest[0], ""
        return min(strictest, key=lambda each: len(each.missing) + len(each.extra)), ""

    def _context_of(self, step: Step) -> Context:
        is_listing = any(
            tool.verb in {"get", "events"} and set(tool.values("--output")) <= {"wide"}
            for tool in step.effects.tools
        )
        asks_for_port = bool(re.search(r"(?i)node_?port", step.command))
        return replace(self.context, is_listing=is_listing, asks_for_port=asks_for_port)

    def _as_a_reader_sees(self, step: Step, text: str) -> str:
        """On a cluster of their own, and in a terminal as wide as the author's."""
        shown = step.shown_text
        if _LISTS_FILES.search(step.command) and sorted(text.split()) == sorted(shown.split()):
            return shown
        if _LISTS_VARIABLES.search(step.command):  # of which pages pick some, in any order
            printed = {line.partition("=")[0]: line for line in text.split("\n")}
            names = [line.partition("=")[0].strip() for line in shown.split("\n")]
            return "\n".join(printed[name] for name in names if name in printed) or text
        if "--rm" in step.command and " deleted" not in shown:
            return _REMOVED.sub("", text)
        if not any(tool.verb in {"get", "list", "ls"} for tool in step.effects.tools):
            return text
        lines = text.strip("\n").split("\n")
        kept = [line for line in lines if not self._is_a_strangers(line)]
        has_only_a_header = len(kept) == 1 < len(lines)
        return shown if has_only_a_header and shown.startswith("No resources") else "\n".join(kept)

    def _is_a_strangers(self, row: str) -> bool:
        found = re.match(r"(?:\S+/)?(\S+) {2,}\S", row)
        return bool(found and found[1] in self.strangers)


def _runs_of(outputs: list[str], needs_last: bool) -> Iterator[str]:
    """One block after several commands may show the output of any run of them."""
    for end in [len(outputs)] if needs_last else range(len(outputs), 0, -1):
        for start in reversed(range(end)):
            yield "\n".join(outputs[start:end])
