"""Whether a block that stands by itself shows the output of a command before it, and of which."""

import re

from kindlab.pages.match.volatile import is_header
from kindlab.pages.plan import file_blocks, manifests, prose
from kindlab.pages.plan.model import Step
from kindlab.pages.read.markdown import Code
from kindlab.pages.read.session import PLAIN_LANGUAGES, SHELL_LANGUAGES, looks_like_output

_DOCUMENTS = {"yaml", "yml", "json", "html", "xml", "diff", "ini", "properties", "http"}
_PRINT_FILES = {"cat", "curl", "wget", "jq", "yq", "head", "tail", "grep", "diff"}
_DESCRIBED = re.compile(r"^(?:Events|Conditions|Containers):|^Name: {2,}", re.MULTILINE)


def owner(code: Code, commands: list[Step], between: list[str]) -> Step | None:
    """`commands` are those of the block before, and `between` the paragraphs since."""
    waiting = [step for step in commands if not step.shown and step.effects.prints]
    if not waiting or commands[-1].shown or not code.text.strip() or code.is_included:
        return None
    described = [step for step in waiting if any(t.verb == "describe" for t in step.effects.tools)]
    step = (described if described and _DESCRIBED.search(code.text) else waiting)[-1]
    lead = between[-1] if between else ""
    is_of_writes = all(each.effects.changes and not each.effects.looks_inside for each in waiting)
    if is_of_writes and between and is_header(code.text.lstrip().partition("\n")[0]):
        return None  # the page leaves out the command that lists it
    if _names_another_command(lead, commands) or file_blocks.titled(code):
        return None
    is_announced = bool(prose.OUTPUT.search(f"{code.info} {prose.sentences(lead)[-1]}"))
    if code.language in _DOCUMENTS or manifests.is_whole(code.text):
        is_printed = is_announced or (len(between) <= 1 and not _asks_for_a_file(lead))
        return step if is_printed and _can_print(step, code) else None
    if code.language not in PLAIN_LANGUAGES | SHELL_LANGUAGES:
        return None
    if not between or is_announced or looks_like_output(code.text.lstrip().partition("\n")[0]):
        return step
    is_led_up_to = (
        len(between) == 1 and len(prose.sentences(lead)) == 1 and lead.endswith((":", "\uff1a"))
    )
    return step if is_led_up_to and not _asks_for_a_file(lead) else None


def _can_print(step: Step, document: Code) -> bool:
    effects, verbs = step.effects, {tool.verb for tool in step.effects.tools}
    if verbs & {"describe", "explain"}:
        return not manifests.is_whole(document.text)
    is_of_a_tool = effects.prints_a_document or verbs & {"diff", "config view"}
    return bool(is_of_a_tool or effects.looks_inside or effects.programs & _PRINT_FILES)


def _asks_for_a_file(lead: str) -> bool:
    return bool(prose.files_in(lead) or prose.EDIT.search(lead) or prose.CREATION.search(lead))


def _names_another_command(lead: str, commands: list[Step]) -> bool:
    typed = " ".join(" ".join(step.command for step in commands).split())
    spans = [
        span.split() for span in prose.code_spans(lead) if re.match(r"(?:kubectl|helm) \w", span)
    ]
    return any(
        words[1] not in typed or (len(words) > 3 and words[-1] not in typed.split())
        for words in spans
    )
