"""What a reader is told to do in a sentence. It is not done, and later outputs may show that."""

import re
from collections.abc import Iterator
from itertools import takewhile

from kindlab.pages.plan import prose
from kindlab.pages.plan.folder import names_for
from kindlab.pages.plan.model import Action, Step
from kindlab.pages.read.markdown import Prose
from kindlab.pages.read.session import Typed


def in_prose(paragraphs: list[Prose], following: list[Typed], earlier: list[Step]) -> list[Step]:
    """`following` has the commands of the block that these paragraphs lead up to."""
    return [
        step
        for paragraph in paragraphs
        for step in (*_edits(paragraph, following, earlier), *_commands(paragraph, earlier))
    ]


def _edits(paragraph: Prose, following: list[Typed], earlier: list[Step]) -> Iterator[Step]:
    sentences = list(filter(prose.EDIT.search, prose.sentences(paragraph.text)))
    if not (sentences and following):
        return
    used = [name for typed in following for name in _files_of(Step(typed.line, typed.text))]
    named = [name for sentence in sentences for name in prose.files_in(sentence)]
    applying = (s for s in reversed(earlier) if s.action == Action.RUN and s.effects.changes)
    last_use = next((step for step in applying if set(used) & set(_files_of(step))), None)
    # A file that is applied a second time has been edited, whether or not the sentence names it.
    is_reapplied = last_use and all(
        re.search(r"\b(?:apply|upgrade)\b", t.text) for t in following[:1]
    )
    since = list(takewhile(lambda step: step is not last_use, reversed(earlier)))
    for name in (named or (used if is_reapplied else []))[:1]:
        changing = [step for step in since if names_for(name) & step.changes]
        is_shown = any(
            step.is_block or step.effects.script.heredocs or "sed" in step.effects.programs
            for step in changing
        )
        is_changed_next = any(
            name in Step(t.line, t.text).effects.script.written or "sed" in t.text
            for t in following
        )
        if used and not (is_shown or is_changed_next or (changing and not named)):
            reason = f"The text has the reader edit {name}."
            yield Step(
                paragraph.line, name, Action.SKIP, reason, is_block=True, changes=names_for(name)
            )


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


def _files_of(step: Step) -> list[str]:
    return [name for tool in step.effects.tools for name in tool.files]
