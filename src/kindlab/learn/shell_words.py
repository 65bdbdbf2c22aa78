"""The words that a shell would make of a learner's command. No shell ever sees it."""

import re
from typing import TYPE_CHECKING

from kindlab.learn.task import Unreadable
from kindlab.text.plain import shortened
from kindlab.text.translation import tr

if TYPE_CHECKING:
    from tree_sitter import Node

_LONGEST = 10_000
_QUOTED = r"""(?P<kept>'[^']*'|"(?:\\.|[^"\\])*"|(?<!\S)#[^\n]*|\\\S)"""
# YAML may have folded a continued line, which leaves its mark before a space. PowerShell's mark
# is a backtick.
_CONTINUATION = re.compile(rf"{_QUOTED}|(?P<joint>\\\n)|(?<=\s)[\\`]\s|\\ (?=\s*-)", re.S)
_TYPOGRAPHIC = re.compile(
    rf"{_QUOTED}|[\u00a0\u202f\u3000\u2013\u2014\u2018\u2019\u201c\u201d]", re.S
)
_BRACE_EXPANSION = re.compile(r"\{[^{}]*(,|\.\.)[^{}]*\}")


def shell_words(text: str) -> list[str]:
    """One command's words, without their quotes. `~` and patterns such as `*` stay as typed."""
    import tree_sitter_bash  # most checks can spare these imports
    from tree_sitter import Language, Parser

    # After a name of our own, so that the first word is read like any other.
    root = (
        Parser(Language(tree_sitter_bash.language())).parse(f": {_line(text)}".encode()).root_node
    )
    if root.has_error:
        raise _unreadable(
            tr("a quote or a bracket is not matched in: {text}", text=shortened(text, 80))
        )
    command, *others = (node for node in root.children if node.type not in {"comment", ";"})
    if others or command.type == "list":
        raise _unreadable(tr("several commands, or a line that lacks its final backslash"))
    if command.type != "command":
        raise _unreadable(tr("a pipe or a redirection in: {text}", text=shortened(text, 80)))
    words: list[str] = []
    for before, node in zip(command.children, command.children[1:], strict=False):
        # The grammar ends a word at some escapes, where a shell goes on.
        start = words.pop() if words and before.end_byte == node.start_byte else ""
        words.append(start + _word(node))
    return words


def _line(text: str) -> str:
    """Without the prompt and the comments before it, and with its continued lines joined."""
    if len(text) > _LONGEST:
        raise _unreadable(tr("a command of more than {count} characters", count=_LONGEST))
    text = text.replace("\r\n", "\n")
    odd = re.search("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]", text)
    if odd := odd or next((it for it in _TYPOGRAPHIC.finditer(text) if not it["kept"]), None):
        raise Unreadable(
            tr("the character U+{code}, as pasted text often has", code=f"{ord(odd[0]):04X}"),
            tr("plain spaces, dashes and quotes. Type them again."),
        )
    text = re.sub(r"\A(\s*#.*\n)*\s*(\$ )?", "", text)
    return _CONTINUATION.sub(lambda it: it["kept"] or ("" if it["joint"] else " "), text).rstrip()


def _word(node: "Node") -> str:
    text = (node.text or b"").decode()
    if _BRACE_EXPANSION.search(re.sub(_QUOTED, "", text, flags=re.S)):
        raise _for_a_shell(text)
    match node.type:
        case "word" | "number" | "==" | "=~" if re.fullmatch(r"(\\.|[^\s\\$`])+", text):
            return re.sub(r"\\(.)", r"\1", text)
        case "raw_string":
            return text[1:-1]
        case "string" if all(part.type == "string_content" for part in node.named_children):
            return re.sub(r'\\\n|\\([$`"\\])', r"\1", text[1:-1])
        case "concatenation":
            return "".join(map(_word, node.children))
    raise _for_a_shell(text)


def _for_a_shell(word: str) -> Unreadable:
    return _unreadable(tr("{word}, which only a shell could work out", word=shortened(word, 80)))


def _unreadable(found: str) -> Unreadable:
    accepted = tr(
        "one command of plain or quoted words, with no variable, substitution, pipe or "
        "redirection. Put braces in single quotes, and end each line but the last with a backslash."
    )
    return Unreadable(found, accepted)
