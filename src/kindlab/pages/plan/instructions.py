"""What a reader is told to do in a sentence. It is not done, and later outputs may show that."""

import re
from collections.abc import Iterator
from itertools import takewhile

from kindlab.pages.plan import prose
from kindlab.pages.plan.folder import names_for
from kindlab.pages.plan.model import Action, Step
from kindlab.pages.read import programs
from kindlab.pages.read.markdown import Prose
from kindlab.pages.read.session import Typed, looks_like_an_error


def in_prose(paragraphs: list[Prose], following: list[Typed], earlier: list[Step]) -> list[Step]:
    """`following` has the commands of the block that these paragraphs lead up to."""
    edits = [step for paragraph in paragraphs for step in _edits(paragraph, following, earlier)]
    return [*edits[:1], *(step for each in paragraphs for step in _commands(each, earlier))]


def _edits(paragraph: Prose, following: list[Typed], earlier: list[Step]) -> Iterator[Step]:
    """Of a file that the next commands use, unless the page shows the edit or makes it itself."""
    commands = [Step(typed.line, typed.text, shown=typed.output) for typed in following]
    if not (used := [name for command in commands for name in command.effects.files]):
        return
    applying = (s for s in reversed(earlier) if s.action == Action.RUN and s.effects.changes)
    last_use = next((step for step in applying if set(used) & set(step.effects.files)), None)
    sentences = list(filter(prose.EDIT.search, prose.sentences(paragraph.text)))
    named = [name for sentence in sentences for name in prose.files_in(sentence)]
    if not named and last_use and _is_applied_anew(commands[0], last_use, bool(sentences)):
        named = used
    since = takewhile(lambda step: step is not last_use, reversed(earlier))
    around = [*since, *commands]
    for name in named[:1]:
        if not any(_edits_itself(step, name) for step in around):
            reason = f"The text has the reader edit {name}."
            changes = names_for(name)
            yield Step(paragraph.line, name, Action.SKIP, reason, is_block=True, changes=changes)


def _is_applied_anew(command: Step, last_use: Step, speaks_of_an_edit: bool) -> bool:
    """The same command with another outcome tells of an edit in any language."""
    is_same = command.command == last_use.command
    has_effect = re.search(r" configured$", command.shown_text, re.MULTILINE)
    is_mended = looks_like_an_error(last_use.shown_text) and " created" in command.shown_text
    is_applying = re.search(r"\b(?:apply|upgrade)\b", command.command)
    return bool((is_applying and speaks_of_an_edit) or (is_same and (has_effect or is_mended)))


def _edits_itself(step: Step, name: str) -> bool:
    if step.is_block:
        return bool(names_for(name) & step.changes)
    effects = step.effects
    is_editor = effects.programs & {"sed", "yq", *programs.EDITORS}
    return name in step.command and bool(is_editor or effects.script.heredocs)


def _commands(paragraph: Prose, earlier: list[Step]) -> Iterator[Step]:
    """Only one that changes something of the page's. The rest are mentions."""
    for span in prose.code_spans(paragraph.text):
        if re.match(r"(?:kubectl|helm) \S+ \S", span):
            step = Step(paragraph.line, span)
            step.changes = {
                name for tool in step.effects.changes for name in (*tool.names, *tool.files)
            }
            if any(step.changes & each.changes for each in earlier):
                step.skip("It stands in a sentence, and only blocks are run.")
                yield step
