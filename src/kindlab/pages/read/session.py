"""Splits a block into the commands that a reader types and the output that each prints."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from kindlab.pages.read import programs, shell
from kindlab.pages.read.markdown import Code

SHELL_LANGUAGES = {"bash", "sh", "shell", "zsh", "ksh", "shellscript", "shell-script"}
PLAIN_LANGUAGES = {
    *("", "text", "txt", "plain", "plaintext", "none", "output", "log", "nohighlight"),
    *("console", "terminal", "shell-session", "shellsession", "sh-session", "cli", "command"),
}
WINDOWS_LANGUAGES = {"powershell", "pwsh", "ps1", "cmd", "bat", "batch"}
_ALIKE_IN_EVERY_SHELL = re.compile(r"""\s*(?:#.*|(?:kubectl|helm) [\w =,./:"-]*)?""")
_PROMPT = re.compile(
    r"\s*(?:(?:\(\S+\) )?"
    r"(?:\[[\w.-]+@[^\]]+\]|[\w.-]+@[\w.-]+(?:[: ] ?[~/\w.-]*)?|[~/][\w/.-]*) ?[$#%]"
    r"|(?:[\w-]+(?::\S+)? ?)?\$|[\u276f\u279c](?: +~\S*)?)(?: +|$)"
)
# These also begin a comment, a quotation or a line of output.
_WEAK_PROMPT = re.compile(r"\s*(?:[#>%] +|\$(?=kubectl|helm))")
_OUTPUT = re.compile(
    r"(?:NAME|NAMESPACE|REVISION|LAST SEEN|CURRENT)\b.*\s[A-Z]|(?:Name|NAME|Events|Warning): *"
    r"|[Ee]rror\b|No resources found|[a-z][\w.]*/[\w.:-]+ [a-z][a-z ()-]*$"
    r"""|[\w.]+ "[^"]+" [a-z]|HTTP/\d|(?!kubectl|helm|k )[\w.*-]+ {2,}[A-Z\d][^#]*\S {2,}[^\s#]"""
)
_ERROR = re.compile(
    r"^\s*(?:(?:error|Error|ERROR)\b(?::| from server)|The \w+ .* is invalid|Unable to connect"
    r"|command terminated with exit code|(?:curl|wget|cat|ls|rm|touch|sh|bash): )",
    re.MULTILINE,
)
_FLAG = re.compile(r"\s--?[a-zA-Z]")
_OPEN = re.compile(r"""["'({`|\\]|&&|<<|\b(?:do|then|for|while|until|if|case)\b""")
_CONTINUED = re.compile(r"(?<!\\)\\$")
_LONGEST = 100  # lines of one command, besides its heredocs


class Line(NamedTuple):
    number: int
    text: str


@dataclass
class Typed:
    line: int
    text: str
    comment: str = ""  # those just above it
    output: list[Line] = field(default_factory=list)


def looks_like_output(line: str) -> bool:
    return bool(_OUTPUT.match(line.strip()))


def looks_like_a_command(line: str) -> bool:
    return bool(_PROMPT.match(line)) or (line[:1] != " " and _starts_a_command(line))


def looks_like_an_error(output: str) -> bool:
    return bool(_ERROR.search(output))


def commands_in(
    code: Code, defined: Collection[str] = (), may_be_output: bool = False
) -> list[Typed]:
    """None for a block of another kind. `defined` has the page's own functions and aliases."""
    if not _can_be_typed_in_bash(code):
        return []
    lines = code.lines
    is_surely_shell = code.language in SHELL_LANGUAGES and not may_be_output
    prompt = _prompt_of(lines, is_surely_shell)
    found: list[Typed] = []
    comments: list[Line] = []
    index = 0
    while index < len(lines):
        line, number = lines[index], code.line + index * (not code.is_included)
        if prompt:
            start = prompt.match(line)
            is_command = start and (prompt is _PROMPT or _starts_a_command(line[start.end() :]))
            typed = line[start.end() :] if start and is_command else None
        else:
            last = found[-1] if found else None
            typed = line.lstrip() if _is_command(line, last, defined, is_surely_shell) else None
        if (typed or line).lstrip().startswith("#"):
            comments.append(Line(number, line))
        elif typed and typed.strip():
            text, length = _whole_command(typed, lines[index + 1 :])
            found.append(Typed(number, text, "\n".join(each.text for each in comments)))
            index, comments = index + length - 1, []
        elif typed is None and line.strip():
            if found:
                found[-1].output += [*comments, Line(number, line)]
            elif not prompt:
                return []
            comments = []
        index += 1
    return found


def first_command(number: int, lines: list[str]) -> Typed | None:
    """The one that these lines begin with, where no block says how far it goes."""
    prompt = _PROMPT.match(lines[0])
    typed = lines[0][prompt.end() :] if prompt else lines[0]
    return Typed(number, _whole_command(typed, lines[1:])[0]) if typed.strip() else None


def _can_be_typed_in_bash(code: Code) -> bool:
    if code.language in WINDOWS_LANGUAGES:
        return all(map(_ALIKE_IN_EVERY_SHELL.fullmatch, code.lines))
    return code.language in SHELL_LANGUAGES | PLAIN_LANGUAGES


def _prompt_of(lines: list[str], is_surely_shell: bool) -> re.Pattern[str] | None:
    said = [line for line in lines if line.strip()]
    first = next((line for line in said if not line.lstrip().startswith("#")), "")
    if _starts_a_command(first) and not _PROMPT.match(first):
        return None  # what looks like a prompt further down is in a heredoc, or in the output
    if any((start := _PROMPT.match(line)) and line[start.end() :] for line in said):
        return _PROMPT
    start = _WEAK_PROMPT.match(said[0]) if said else None
    if not (start and _starts_a_command(said[0][start.end() :])):
        return None
    is_comment = "#" in start[0] and is_surely_shell and not looks_like_output(first)
    return None if is_comment else _WEAK_PROMPT


def _starts_a_command(line: str, defined: Collection[str] = ()) -> bool:
    word, _, rest = line.strip().partition(" ")
    if word in programs.AMBIGUOUS:
        return bool(
            re.search(r"""(?:^|\s)-[a-zA-Z-]|[$|;"'\[]|\b(?:kubectl|helm|cluster)\b""", rest)
        )
    is_known = word.rstrip(";") in programs.KNOWN or word in defined
    is_unrendered = word.startswith(("{{<", "{{%"))
    is_script = re.fullmatch(r"\.{1,2}/[\w./-]+|\w+\(\)\{?", word)
    return is_known or is_unrendered or bool(is_script or re.match(r"[A-Za-z_]\w*=\S", word))


def _is_command(line: str, last: Typed | None, defined: Collection[str], is_shell: bool) -> bool:
    if not line.strip() or line.lstrip().startswith("#") or looks_like_output(line):
        return False
    calls = shell.parse(last.text).calls if last else []
    if last and re.fullmatch(r"\w+=[^$`]*", line):  # an assignment, or a line of `env`
        prints_such = re.search(r"\b(?:env|printenv|cat|logs|grep)\b(?!.*[<>])", last.text)
        return not prints_such
    if last and last.output:
        indent = len(line) - len(line.lstrip())
        return not indent and _starts_a_command(line, defined)
    if _starts_a_command(line, defined):
        return True
    if not (is_shell and re.match(r"\s*[a-z/~(][\w./~-]*(?:\s|$)", line)):
        return False
    expects_no_output = all(call.program in programs.SILENT for call in calls)
    return expects_no_output or bool(_FLAG.search(line))


def _whole_command(first: str, following: list[str]) -> tuple[str, int]:
    """With its continuations and heredocs, and the number of lines that it takes."""
    lines, awaited, budget = [first], _ends_of_heredocs(first), _LONGEST
    is_prompted = bool(following) and following[0].startswith("> ") and "\\" not in first[-1:]
    is_prompted |= bool(following) and bool(re.match(r"> +(?:-|\w+ )", following[0]))
    for line in [*following, None] if _OPEN.search(first) else []:
        if not awaited:
            goes_on = _CONTINUED.search(lines[-1])  # which spares the parser
            if not goes_on and shell.parse("\n".join(lines)).is_valid:
                return "\n".join(lines).rstrip(), len(lines)
            budget -= 1
        if line is None or not budget:
            break
        lines.append(re.sub(r"^>(?: |$)", "", line) if is_prompted else line)
        if not awaited:
            awaited = _ends_of_heredocs(lines[-1])
        elif lines[-1].strip() == awaited[0]:
            lines[-1] = awaited.pop(0)  # a page's indentation would hide it from bash
    while awaited and len(lines) > 1:  # bash takes the end of the input for a missing end
        lines.append(awaited.pop(0))
        if not awaited:
            return "\n".join(lines), len(following) + 1
    length = next((n for n, line in enumerate(lines, 1) if not line.rstrip().endswith("\\")), 1)
    return "\n".join(lines[:length]).rstrip(), length


def _ends_of_heredocs(line: str) -> list[str]:
    return [found[2] for found in shell.HEREDOC.finditer(line)]
