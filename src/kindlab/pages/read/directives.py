"""The comments by which an author steers a block, such as <!-- kindlab: skip -->."""

import re
import textwrap
from dataclasses import dataclass

from kindlab.errors import UsageError, suggest
from kindlab.pages.read.markdown import Comment

_OURS = re.compile(r"\s*kindlab\s*:\s*([\w-]*)[ \t:]*(.*)", re.DOTALL | re.IGNORECASE)
# What follows each: its form, and an example.
_FORMS = {
    "skip": (r".*", "skip"),
    "file": (r"\S+", "file web.yaml"),
    "fails": (r"", "fails"),
    "time-limit": (r"[1-9]\d{0,3} ?s?", "time-limit 120"),
    "setup": (r".+", "setup kubectl create namespace shop"),
    "needs": (r".+", "needs chart:shop"),
    "after": (r".+", "after first-steps.md"),
}


@dataclass(frozen=True)
class Directive:
    line: int  # of its value
    name: str
    value: str


def directive_in(comment: Comment, page: str) -> Directive | None:
    if not (found := _OURS.fullmatch(comment.text)):
        return None
    name, value, place = found[1], textwrap.dedent(found[2]).strip(), f"{page}:{comment.line}"
    if name not in _FORMS:
        raise UsageError(f"{place}: kindlab knows no comment {name!r}.", suggest(name, _FORMS))
    form, example = _FORMS[name]
    if not re.fullmatch(form, value, re.DOTALL):
        fix = f"Write one such as <!-- kindlab: {example} -->."
        raise UsageError(f"{place}: the comment {name} cannot be read.", fix)
    before = len(comment.text) - len(found[2].lstrip()) if value else 0
    return Directive(comment.line + comment.text.count("\n", 0, before), name, value)
