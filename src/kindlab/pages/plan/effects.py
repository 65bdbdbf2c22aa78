"""What a command does, as far as its text tells. What is not known to only read, writes."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from kindlab.pages.plan import arguments
from kindlab.pages.plan.arguments import Arguments
from kindlab.pages.read import programs, shell
from kindlab.pages.read.shell import Call, Script

_READING_VERBS = {
    *("get", "describe", "logs", "top", "events", "diff", "cluster-info", "auth can-i"),
    *("rollout history", "list", "ls", "status", "history"),
}
_WAITING_VERBS = {"wait", "rollout status"}
# Their answer does not change while one waits.
_LOCAL_VERBS = {
    *("", "version", "explain", "api-resources", "api-versions", "kustomize", "completion", "help"),
    *("template", "lint", "show", "inspect", "search", "env", "package", "pull"),
}
_SENDS = re.compile(
    r"-[a-zA-Z]*[dFT]|-X ?(?!GET|HEAD)\w*|--(?:data|form|json|upload|post|request).*"
)
_SAVES = {"curl": re.compile(r"-[a-zA-Z]*[oO]|--output"), "sed": re.compile(r"-i.*|--in-place.*")}


@dataclass(frozen=True)
class Effects:
    script: Script

    @cached_property
    def tools(self) -> list[Arguments]:
        return arguments.tool_calls(self.script)

    @cached_property
    def files(self) -> list[str]:
        """Those that it hands to kubectl and Helm."""
        return [name for tool in self.tools for name in tool.files]

    @cached_property
    def programs(self) -> set[str]:
        return {call.program for call in self.script.calls}

    @cached_property
    def only_reads(self) -> bool:
        """So that it may be repeated."""
        script = self.script
        is_plain = script.is_valid and not (script.written or script.in_background)
        counts = "$((" in script.text or "+=" in script.text or script.assigned & script.expanded
        return is_plain and not counts and all(map(_only_reads, script.calls))

    @cached_property
    def uses_cluster(self) -> bool:
        others = self.programs - {"kubectl", "helm"}
        is_unknown = others - programs.READERS - programs.SILENT - {"git", "tar", "openssl", "tee"}
        return bool(is_unknown) or not all(map(_is_local, self.tools))

    @cached_property
    def changes(self) -> list[Arguments]:
        """The calls that change the cluster."""
        return [
            tool
            for tool in self.tools
            if not (_is_local(tool) or _only_reads(tool.call))
            if tool.verb not in {*_WAITING_VERBS, "port-forward", "proxy"}
        ]

    @cached_property
    def serves(self) -> bool:
        """A reader leaves it running, and goes on in another terminal."""
        return any(tool.verb in {"port-forward", "proxy"} for tool in self.tools)

    @cached_property
    def is_endless(self) -> bool:
        """It goes on until the reader presses Ctrl-C."""
        if self.script.in_background or any("timeout" in c.wrappers for c in self.script.calls):
            return False
        inner = [each for tool in self.tools for each in _inner(tool)]
        return (
            self.serves
            or any(
                each.loops_forever and "break" not in each.text for each in [self.script, *inner]
            )
            or any(_follows(call) for each in [self.script, *inner] for call in each.calls)
        )

    @cached_property
    def awaits_pods(self) -> bool:
        return any(
            tool.verb in _WAITING_VERBS or tool.has("--wait", "--atomic") or attaches(tool)
            for tool in self.tools
        )

    @cached_property
    def looks_inside(self) -> bool:
        """At what a container prints or serves, of which the API tells nothing."""
        is_tool = any(tool.verb in {"exec", "logs"} or attaches(tool) for tool in self.tools)
        return is_tool or bool(self.programs & programs.CLIENTS)

    @cached_property
    def awaits_traffic(self) -> bool:
        """It looks inside, and at more than a container's files, variables and processes."""
        inner = {call.program for tool in self.tools for it in _inner(tool) for call in it.calls}
        has_logs = any(tool.verb == "logs" for tool in self.tools)
        return has_logs or bool((self.programs | inner) & programs.CLIENTS)

    @cached_property
    def prints(self) -> bool:
        calls = [call for call in self.script.calls if not call.is_captured]
        is_silent = all(call.program in programs.SILENT for call in calls)
        return not (is_silent or self.script.written)

    @cached_property
    def prints_a_document(self) -> bool:
        """Such as YAML, of which a page often shows a part and does not say so."""
        return any(
            tool.verb in {"describe", "template", "kustomize", "explain", "show"}
            or (tool.is_helm and (tool.verb == "get" or tool.has("--dry-run")))
            or {"yaml", "json"} & set(tool.values("--output"))
            for tool in self.tools
        )

    @cached_property
    def opens_a_shell(self) -> bool:
        for tool in self.tools:
            if tool.verb in {"exec", "run", "attach", "debug"} and tool.has("-i", "--stdin"):
                command = tool.inner or tuple(tool.words[1:])
                if not tool.call.is_fed and (not command or _prompts(Call(command))):
                    return True
        calls = [call for call in self.script.calls if not call.is_fed]
        return any(_prompts(call) or _enters_a_machine(call.words) for call in calls)


@lru_cache(4096)
def effects_of(command: str) -> Effects:
    return Effects(shell.parse(command))


def attaches(tool: Arguments) -> bool:
    return tool.verb in {"run", "debug"} and tool.has("-i", "--stdin", "--attach")


def _prompts(call: Call) -> bool:
    has_work = any(re.fullmatch(r"[^-].*|-\w*[cbv]\w*|--version|--help", w) for w in call.words[1:])
    return call.program.rpartition("/")[2] in programs.PROMPTING and not has_work


def _enters_a_machine(words: tuple[str, ...]) -> bool:
    is_a_container = words[0] in {"docker", "podman"} and _prompts(Call(words[-1:]))
    return is_a_container or words[-1] == "ssh" or (words[0] == "ssh" and len(words) == 2)


def _is_local(tool: Arguments) -> bool:
    if tool.verb in _LOCAL_VERBS or tool.has("--help", "-h", "--dry-run"):
        return True
    is_of_files = tool.is_helm and tool.verb == "create"
    return is_of_files or tool.verb.startswith(("config", "repo", "dependency", "plugin"))


def _inner(tool: Arguments) -> list[Script]:
    """What it runs in a container, where the reader sees it."""
    if not (tool.inner and (tool.verb == "exec" or attaches(tool))):
        return []
    is_shell = tool.inner[0].rpartition("/")[2] in programs.SHELLS and "-c" in tool.inner[:-1]
    return [shell.parse(tool.inner[-1]) if is_shell else Script("", calls=[Call(tool.inner)])]


def _follows(call: Call) -> bool:
    if call.program in {"kubectl", "helm"}:
        tool = arguments.of(call)
        watches = tool.verb in {"get", "events"} and tool.has("-w", "--watch", "--watch-only")
        return (watches and not tool.has("--request-timeout")) or tool.has("--follow")
    is_ping = call.program == "ping" and not any(word.startswith("-c") for word in call.words)
    return is_ping or (call.program == "tail" and bool({"-f", "-F"} & set(call.words)))


def _only_reads(call: Call) -> bool:
    words = [word for word in call.words[1:] if word != "-o" or "/dev/null" not in call.words]
    if call.program in {"kubectl", "helm"}:
        tool = arguments.of(call)
        if tool.verb == "exec":
            return any(Effects(inner).only_reads for inner in _inner(tool))
        return tool.verb in _READING_VERBS or tool.has("--dry-run")
    if call.program == "wget":
        prints = re.search(r"O ?-(?: |$)|--spider", " ".join(words))
        return bool(prints) and not any(word.startswith("--post") for word in words)
    if call.program in _SAVES and any(map(_SAVES[call.program].fullmatch, words)):
        return False
    if call.program == "curl":
        return not any(map(_SENDS.fullmatch, words))
    if call.program in {"find", "yq"}:
        return {"-delete", "-exec", "-i"}.isdisjoint(words)
    is_version = words in (["-v"], ["-V"], ["--version"])
    return is_version or call.program in programs.READERS | programs.CLIENTS - {"nc", "telnet"}
