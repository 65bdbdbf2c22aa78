"""Why a machine cannot run a command, as far as the page alone tells."""

import re
from collections.abc import Collection

from kindlab.pages.plan.effects import Effects
from kindlab.pages.read import programs, shell

_NOTATION = re.compile(
    r"\[(?:[a-zA-Z][a-zA-Z_ |-]+|--?[a-z].*|.*\.\.\.)\]?(?:\.\.\.)?|\.\.\.|…|.*\w\.\.\."
)
_SHOUTED = re.compile(r"(?:[a-z]+/)?[A-Z][A-Z]+(?:[_-][A-Z]+)*")
_STANDS_FOR = re.compile(
    r"\{[a-zA-Z][\w-]*\}|(?i:your[-_]\w[\w.-]*|.*/path/to/.*|path/to/.*)|(?:[a-z][\w-]*-)?[xX]{4,}[xX-]*"
)
# Within quotes or a heredoc, where <b> may be HTML.
_FILLED_IN = re.compile(
    r"(?<![<\w])<(?:(?i:[\w -]*(?:your|insert|[ _-]name|[ _-]ip|[ _-]id|token|address)[\w -]*)"
    r"|[A-Z]+_[A-Z_]+)>"
)
_OF_EVERY_SHELL = {
    *("HOME", "PWD", "OLDPWD", "PATH", "USER", "SHELL", "RANDOM", "HOSTNAME", "KUBECONFIG", "UID"),
    *("IFS", "SECONDS", "REPLY", "PIPESTATUS", "LINENO", "_"),
}


def placeholders(effects: Effects) -> list[str]:
    """Each as the command spells it."""
    script = effects.script
    bare = re.sub(r"""'[^']*'|"[^"]*"|(?:^|\s)#.*""", " ", script.text.partition("<<")[0])
    found = [*shell.PLACEHOLDER.findall(bare), *_FILLED_IN.findall(script.text)]
    for tool in effects.tools:
        named = [*tool.names, *tool.values("--namespace"), *tool.files]
        found += [word for word in named if _SHOUTED.fullmatch(word) and not word.endswith("EOF")]
        found += filter(_STANDS_FOR.fullmatch, [*named, *tool.values("--image")])
    return list(dict.fromkeys(found))


def find(effects: Effects, assigned: Collection[str] | None) -> str:
    """`assigned` has the page's variables so far, or is None if they cannot be known."""
    script, called = effects.script, effects.programs
    if re.search(r"\{\{[<%]|\{\{ *(?:site|page)\.|\[\[[A-Z_]+", script.text):
        return "It holds a shortcode or a macro that only the site's generator can fill in."
    if called & programs.EDITORS or any(tool.verb == "edit" for tool in effects.tools):
        return "It opens an editor."
    if effects.opens_a_shell:
        return "It opens an interactive session."
    if called & programs.INSTALLERS:
        return "It sets up the reader's own machine."
    if any(_makes_a_cluster(call.words) for call in script.calls):
        return "It makes or deletes a cluster, and kindlab brings its own."
    if called and called <= {"exit", "clear", "fg"}:
        return "It only concerns the reader's terminal."
    if "read" in called and not any(call.is_fed for call in script.calls):
        return "It asks the reader to type something."
    if _is_syntax(effects):
        return "It shows the syntax, and is no command to type."
    if assigned is not None:
        for name in sorted(script.expanded - script.assigned - _OF_EVERY_SHELL):
            if name not in assigned:
                return f"Nothing on the page sets ${name}."
    return ""


def _makes_a_cluster(words: tuple[str, ...]) -> bool:
    verbs = {"create", "delete", "start", "stop", "init", "join", "reset"}
    return words[0] in programs.CLUSTER_MAKERS and not verbs.isdisjoint(words[1:3])


def _is_syntax(effects: Effects) -> bool:
    for tool in effects.tools:
        words = [tool.verb, *tool.words]
        if any(_NOTATION.fullmatch(w) and not shell.PLACEHOLDER.fullmatch(w) for w in words):
            return True
        if _SHOUTED.fullmatch(tool.verb) or (tool.words and tool.words[0] in {"TYPE", "RESOURCE"}):
            return True
    return False
