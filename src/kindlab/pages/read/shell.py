"""A command as bash would parse it: the programs that it calls, and its variables and files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

# Bodies are cut out before parsing: they are data, and the grammar trips over several forms.
HEREDOC = re.compile(r"""(?<!<)<<-?[ \t]*(['"]?)\\?([A-Za-z_][\w.-]*)\1""")
PLACEHOLDER = re.compile(
    r"(?<![<\\])<(?![\s(<-])[^\W\d_][\w ./'-]*(?<![ -])>"
    r"|(?<![\w.\]'\"}$=\[])\[[a-z]\w*[_-][\w-]{2,}\]"
)
# Programs that run the rest of their line, and their flags that take a value.
_WRAPPERS = {"sudo", "time", "env", "nohup", "timeout", "watch", "xargs", "command"}
_WRAPPERS_OWN = re.compile(r"-.*|[\d.]+[smh]?|\w+=.*|\{\}")
_USUAL_ALIASES = {"k": "kubectl"}


@dataclass(frozen=True)
class Call:
    words: tuple[str, ...]  # without their quotes, and without wrappers such as sudo
    wrappers: tuple[str, ...] = ()
    is_fed: bool = False  # by a pipe, a file or a heredoc
    is_captured: bool = False  # by $(...)

    @cached_property
    def program(self) -> str:
        return _USUAL_ALIASES.get(self.words[0], self.words[0])


@dataclass
class Script:
    text: str
    is_valid: bool = True
    calls: list[Call] = field(default_factory=list)
    heredocs: list[str] = field(default_factory=list)
    assigned: set[str] = field(default_factory=set)  # variables
    expanded: set[str] = field(default_factory=set)  # variables, bar those with a default
    defined: set[str] = field(default_factory=set)  # functions and aliases
    written: list[str] = field(default_factory=list)  # files, by > and >>
    appends: bool = False
    in_background: bool = False
    loops_forever: bool = False


@lru_cache(4096)
def parse(text: str) -> Script:
    script = Script(text)
    # A placeholder would be read as two redirections.
    skeleton = PLACEHOLDER.sub(
        lambda found: "_" * len(found[0].encode()), _without_heredocs(script)
    )
    # The grammar does not know that these can be timed.
    skeleton = re.sub(r"^time (?=for |while |until |[({])", "     ", skeleton)
    root = _parser().parse(skeleton.encode()).root_node
    script.is_valid &= not (root.has_error or re.search(r"(?<!\\)\\$", skeleton))
    script.in_background = bool(root.children) and any(n.type == "&" for n in root.children[-2:])
    source = _without_heredocs(Script(text)).encode()
    for node in _descendants(root):
        _note(node, source, script)
    return script


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


def _without_heredocs(script: Script) -> str:
    kept, lines = [], iter(script.text.split("\n"))
    for line in lines:
        ends = [] if line.lstrip().startswith("#") else [it[2] for it in HEREDOC.finditer(line)]
        kept.append(HEREDOC.sub("</dev/stdin", line) if ends else line)
        while ends and kept[-1].endswith("\\"):
            kept.append(next(lines, ""))
        for end in ends:
            body = []
            while (following := next(lines, None)) is not None and following.strip() != end:
                body.append(following)
            script.is_valid &= following is not None
            script.heredocs.append("\n".join(body))
    return "\n".join(kept)


def _descendants(root: Node, levels: int = 100) -> Iterator[Node]:
    yield root
    for child in root.named_children if levels else ():
        yield from _descendants(child, levels - 1)


def _note(node: Node, source: bytes, script: Script) -> None:
    def part(name: str) -> str:
        child = node.child_by_field_name(name)
        return _unquoted(child, source) if child else ""

    match node.type:
        case "command" if call := _call(node, source):
            script.calls.append(call)
            if call.program == "alias":
                script.defined |= {word.partition("=")[0] for word in call.words[1:]}
            elif call.program == "read":
                script.assigned |= set(call.words[1:])
            elif "watch" in call.wrappers and len(call.words) == 1:
                script.calls[-1:] = [
                    Call(each.words, call.wrappers) for each in parse(call.words[0]).calls
                ]
        case "variable_assignment" | "for_statement":
            script.assigned.add(part("name") or part("variable"))
        case "simple_expansion" | "expansion":
            text = source[node.start_byte : node.end_byte].decode(errors="replace")
            script.expanded |= set(re.findall(r"^\$\{?([A-Za-z_]\w*)\}?$", text))
        case "function_definition":
            script.defined.add(part("name"))
        case "while_statement":
            script.loops_forever |= bool(re.fullmatch(r"true|:|sleep [\d.]+", part("condition")))
        case "file_redirect":
            operators = {child.type for child in node.children}
            if operators & {">", ">>", "&>"} and not part("destination").startswith("/dev/"):
                script.written.append(part("destination"))
                script.appends |= ">>" in operators


def _call(node: Node, source: bytes) -> Call | None:
    nodes = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
    words, wrappers = [_unquoted(each, source) for each in nodes], []
    while len(words) > 1 and words[0] in _WRAPPERS and words[:2] != ["command", "-v"]:
        wrappers.append(words.pop(0))
        while len(words) > 1 and _WRAPPERS_OWN.fullmatch(words[0]):
            words.pop(0)
    is_fed = is_captured = False
    while parent := node.parent:
        is_fed |= parent.type == "pipeline" and parent.children[0] != node
        is_fed |= any(
            source[each.start_byte : each.start_byte + 1] == b"<"
            for each in (*parent.children, *node.children)
            if each.type.endswith("_redirect")
        )
        is_captured |= parent.type == "command_substitution"
        node = parent
    return Call(tuple(words), tuple(wrappers), is_fed, is_captured) if any(words) else None


def _unquoted(node: Node, source: bytes) -> str:
    if node.type in {"concatenation", "command_name"}:
        return "".join(_unquoted(child, source) for child in node.children)
    text = source[node.start_byte : node.end_byte].decode(errors="replace")
    return text[1:-1] if node.type in {"string", "raw_string"} else text
