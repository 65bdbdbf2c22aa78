"""A call of kubectl or Helm, taken apart just far enough to tell what it is about."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from kindlab.pages.read.shell import Call, Script

_TAKE_A_VALUE = re.compile(
    r"-[nfkloceLp]|--(?:namespace|filename|kustomize|selector|output|container|image|values|set"
    r"|set-string|version|context|kubeconfig|kube-context|type|patch|patch-file|port|target-port"
    r"|name|replicas|restart|env|labels|for|timeout|field-selector|sort-by|from-file|from-literal"
    r"|from-env-file|from|as|revision|to-revision|overrides|tail|since|verb|resource|role|repo"
    r"|clusterrole|serviceaccount|user|schedule|template|show-only|address|grace-period|cert|key"
    r"|set-json|set-literal|set-file)"
)
_LONG = {"-n": "--namespace", "-f": "--filename", "-o": "--output", "-l": "--selector"}
_SWITCHES = {"logs": {"-f", "-p"}}
_HAVE_SUBCOMMANDS = {
    "rollout",
    "set",
    "config",
    "auth",
    "repo",
    "dependency",
    "plugin",
    "certificate",
}
_NAME_A_POD = {"logs", "exec", "attach", "port-forward", "run", "debug"}
_NAME_A_NODE = {"drain", "cordon", "uncordon"}
_SHORT = {
    **{"po": "pod", "deploy": "deployment", "svc": "service", "ns": "namespace", "no": "node"},
    **{"rs": "replicaset", "sts": "statefulset", "ds": "daemonset", "cm": "configmap"},
    **{"cj": "cronjob", "sa": "serviceaccount", "pvc": "persistentvolumeclaim", "ev": "event"},
}


@dataclass(frozen=True)
class Arguments:
    call: Call
    verb: str  # with its subcommand: "rollout undo"
    words: list[str] = field(default_factory=list)  # the other positional ones
    flags: dict[str, list[str]] = field(default_factory=dict)
    inner: tuple[str, ...] = ()  # what follows --

    @property
    def is_helm(self) -> bool:
        return self.call.program == "helm"

    def has(self, *flags: str) -> bool:
        return any(self.flags.get(flag, ["false"]) not in (["false"], ["none"]) for flag in flags)

    def values(self, *flags: str) -> list[str]:
        return [value for flag in flags for value in self.flags.get(flag, []) if value]

    @property
    def kind(self) -> str:
        """Of the object that it names, in the singular."""
        if self.is_helm:
            return "release"
        first = self.words[0] if self.words else ""
        if "/" not in first and self.verb in _NAME_A_POD | _NAME_A_NODE:
            return "pod" if self.verb in _NAME_A_POD else "node"
        return singular(re.split(r"[/.]", first)[0])

    @property
    def names(self) -> list[str]:
        if self.is_helm:
            return self.words[:1]
        if self.verb in _NAME_A_POD | _NAME_A_NODE:
            return [word.rpartition("/")[2] for word in self.words[:1]]
        words = [word for word in self.words if "=" not in word]
        has_type = self.verb == "create" and self.kind in {"secret", "service"}
        slashed = [word.partition("/")[2] for word in words if "/" in word]
        return slashed or words[1 + has_type :]

    @property
    def files(self) -> list[str]:
        """And folders and addresses, which it reads."""
        given = self.values("--filename", "-k", "--kustomize", "--values", "--patch-file")
        given += [each.rpartition("=")[2] for each in self.values("--from-file", "--from-env-file")]
        if self.is_helm and self.verb in {"install", "upgrade", "template", "lint", "package"}:
            given += [word for word in self.words[-1:] if word.startswith(".") or "/" not in word]
        return [name for each in given for name in each.split(",") if name != "-"]


def singular(kind: str) -> str:
    kind = kind.lower()
    return _SHORT.get(kind) or re.sub(r"(?<=ss)es$|(?<!s)s$", "", kind)


def tool_calls(script: Script) -> list[Arguments]:
    return [of(call) for call in script.calls if call.program in {"kubectl", "helm"}]


@lru_cache(4096)
def of(call: Call) -> Arguments:
    words: list[str] = []
    flags: dict[str, list[str]] = {}
    rest = iter(call.words[1:])
    for word in rest:
        if word == "--":
            break
        name, has_value, value = word.partition("=")
        if not word.startswith("-") or word == "-":
            words.append(word)
        elif words[:1] and word in _SWITCHES.get(words[0], ()):
            flags["--follow" if word == "-f" else word] = [""]
        elif re.fullmatch(r"-[itq]{2,3}", word):
            flags |= {f"-{letter}": [""] for letter in word[1:]}
        elif word[:2] in _LONG and len(name) > 2:  # as in -oyaml
            flags.setdefault(_LONG[word[:2]], []).append(word[2:])
        else:
            value = next(rest, "") if _TAKE_A_VALUE.fullmatch(word) and not has_value else value
            flags.setdefault(_LONG.get(name, name), []).append(value)
    length = 2 if words[:1] and words[0] in _HAVE_SUBCOMMANDS else 1
    verb, inner = " ".join(words[:length]), tuple(rest)
    if verb == "exec" and not inner:  # the old form, with no --
        inner = tuple(words[2:])
    return Arguments(call, verb, words[length:], flags, inner)
