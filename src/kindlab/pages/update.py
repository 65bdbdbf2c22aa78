"""Writes the real output over the lines of a page that are stale, and changes no other byte."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from kindlab.pages.match.comparison import Comparison
from kindlab.pages.read import session
from kindlab.pages.read.page_file import PageFile

_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n|\Z)")
# Such a line would end the block, or act on whoever reads the page.
_UNSAFE = re.compile(r"\s*(?:```|~~~|\{\{[<%]|-->)|.*[\x00-\x08\x0b-\x1f\x7f]")


@dataclass(frozen=True)
class Edit:
    line: int
    old: str  # the line's text, after whatever a list or a quotation puts before it
    new: tuple[str, ...]


def edits_for(comparison: Comparison) -> list[Edit]:
    """None if the result would not be the page's output any more."""
    lines = [line for line in comparison.shown if line.number]
    new = {line.number: [line.text] for line in lines}
    place, has_kept_some = 0, False
    leading: list[str] = []
    for change in comparison.changes:
        shown, real = change.shown, change.real
        if shown and shown.number:
            place, has_kept_some = shown.number, has_kept_some or bool(real)
            if change.is_real:
                new[place] = [shown.rewritten(real)] if real else []
        elif real:
            (new[place] if place else leading).append(real.text.rstrip())
    if not lines or not comparison.rows or (comparison.has_gaps and not has_kept_some):
        return []
    new[lines[0].number][:0] = leading
    edits = [
        Edit(it.number, it.text, tuple(new[it.number]))
        for it in lines
        if new[it.number] != [it.text]
    ]
    return edits if comparison.is_weighed_whole and all(map(_stays_output, edits)) else []


def _stays_output(edit: Edit) -> bool:
    """What the cluster printed must never become a command of the page."""
    was_alike = session.looks_like_a_command(edit.old) and len(edit.new) == 1
    are_commands = any(map(session.looks_like_a_command, set(edit.new) - {edit.old}))
    return not any(map(_UNSAFE.match, edit.new)) and (was_alike or not are_commands)


def fit(file: PageFile, edits: Iterable[Edit]) -> bool:
    """They do not if the site's generator brings those lines in from elsewhere."""
    lines = _LINE.findall(file.content)
    return all(edit.old.strip().encode() in lines[edit.line - 1] for edit in edits)


def applied(file: PageFile, edits: Iterable[Edit]) -> bytes:
    lines = _LINE.findall(file.content)
    for edit in edits:
        whole = lines[edit.line - 1]
        text = whole.rstrip(b"\r\n")
        old = edit.old.encode()
        # A tab that Markdown has turned into spaces leaves only the line's own indentation.
        indent = len(old) - len(old.lstrip())
        prefix = (
            text.removesuffix(old)
            if text.endswith(old)
            else re.split(rb"[^\s>]", text)[0][: -indent or None]
        )
        end = whole[len(text) :]
        between = end or lines[0][len(lines[0].rstrip(b"\r\n")) :] or b"\n"
        new = between.join(prefix + each.encode() for each in edit.new)
        lines[edit.line - 1] = new + end if edit.new else b""
    return b"".join(lines)
