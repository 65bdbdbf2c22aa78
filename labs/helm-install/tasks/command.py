"""Reads a `helm install` or `helm upgrade` as a shell and then Helm would. It runs nothing."""

import re
import shlex
from dataclasses import dataclass

from kindlab.learn import Unsolved, expect, suggest

# Helm 3's and Helm 4's together. A switch takes a value only after an equals sign.
_SWITCHES = """
    atomic cleanup-on-fail create-namespace debug dependency-update devel
    disable-openapi-validation dry-run enable-dns force force-conflicts force-replace generate-name
    help hide-notes hide-secret insecure-skip-tls-verify install kube-insecure-skip-tls-verify
    no-hooks pass-credentials plain-http render-subchart-notes replace reset-then-reuse-values
    reset-values reuse-values rollback-on-failure server-side skip-crds skip-schema-validation
    take-ownership verify wait wait-for-jobs
"""
_OPTIONS = """
    burst-limit ca-file cert-file color colour content-cache description history-max key-file
    keyring kube-apiserver kube-as-group kube-as-user kube-ca-file kube-context
    kube-tls-server-name kube-token kubeconfig labels name-template namespace output password
    post-renderer post-renderer-args qps registry-config repo repository-cache repository-config
    set set-file set-json set-literal set-string timeout username values version
"""
_ONLY_FOR = {
    "install": "generate-name name-template replace",
    "upgrade": "cleanup-on-fail history-max install reset-then-reuse-values reset-values "
    "reuse-values",
}
_SHORT = {
    "f": "values",
    "g": "generate-name",
    "h": "help",
    "i": "install",
    "l": "labels",
    "n": "namespace",
    "o": "output",
}
_UNITS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_SPAN = r"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)(ns|us|ms|s|m|h)"
_JOINERS = {";", "&", "&&", "|", "||"}
_READABLE = "a command that Helm can read"


@dataclass(frozen=True)
class Command:
    verb: str
    arguments: list[str]
    flags: dict[str, list[str]]

    def last(self, flag, default=""):
        return self.flags.get(flag, [default])[-1]

    def is_on(self, switch):
        return self.last(switch, "false") in {"1", "t", "T", "true", "True", "TRUE"}


def parse(text):
    program, *words = _words(text) or [""]
    expect(
        re.fullmatch(r"(.*/)?helm(\.exe)?", program),
        "a command that starts with helm",
        found=program[:80] or "nothing",
        look="Write it as you would type it.",
    )
    arguments, flags = [], {}
    while words:
        if (word := words.pop(0)) == "--":
            arguments += words
            break
        if not word.startswith("-") or word == "-":
            arguments.append(word)
            continue
        for name, value in _flags_in(word):
            # Helm 4's upgrade differs from its install in this one.
            takes_next = name == "server-side" and arguments[:1] == ["upgrade"]
            if value is None and (takes_next or name in _OPTIONS.split()):
                expect(words, _READABLE, found=f"{word} has no value", look="Give it one.")
                value = words.pop(0)
            elif value is None:
                expect(
                    arguments or name in {"debug", "kube-insecure-skip-tls-verify"},
                    _READABLE,
                    found=f"{word} comes first, where Helm takes the next word for its value",
                    look="Move it after `install` or `upgrade`.",
                )
            flags.setdefault(name, []).append("true" if value is None else value)
    verb, *arguments = arguments or [""]
    for owner, own in _ONLY_FOR.items():
        if verb in _ONLY_FOR.keys() - {owner} and (foreign := flags.keys() & own.split()):
            found = f"`helm {verb}` has no --{min(foreign)}"
            raise Unsolved(_READABLE, found, f"`helm {owner}` has it.")
    return Command(verb, arguments, flags)


def seconds(duration):
    """A Go duration, such as 4m60s, or None."""
    if not re.fullmatch(f"(?:{_SPAN})+", duration):
        return None
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_SPAN, duration))


def _words(text):
    if pasted := re.search("[\u00a0\u202f\u2013\u2014\u2018\u2019\u201c\u201d]", text):
        found = f"the typographic character U+{ord(pasted[0]):04X}, as pasted text often has"
        raise Unsolved(_READABLE, found, "Type the spaces, dashes and quotes again.")
    # YAML may have folded a continued line, which leaves its mark before a space.
    joined = re.sub(r"\\\n|(?<=\s)[\\`]\s|\\ (?=-)", " ", text).strip().removeprefix("$ ")
    try:
        lines = list(filter(None, map(_split, joined.split("\n"))))
    except ValueError as error:
        raise Unsolved(_READABLE, str(error).lower(), "Check its quotes and its end.") from None
    words = lines[0] if lines else []
    expect(
        len(lines) <= 1 and _JOINERS.isdisjoint(words),
        "one command",
        found="several",
        look="Join none with ; or &&, and end each line but the last with a backslash.",
    )
    return words


def _split(line):
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|")
    lexer.whitespace_split = True
    return list(lexer)


def _flags_in(word):
    """Each flag of a word, with the value that is attached to it, if any."""
    if word.startswith("--"):
        name, equals, value = word[2:].partition("=")
        if name not in (known := _SWITCHES.split() + _OPTIONS.split()):
            hint = suggest(f"--{name}", [f"--{flag}" for flag in known])
            look = hint if hint.endswith("?") else "`helm install --help` lists them."
            raise Unsolved(_READABLE, f"Helm has no flag --{name[:40]}", look)
        yield name, value if equals else None
        return
    for end, letter in enumerate(word[1:], start=2):
        look = "A long flag takes two dashes."
        expect(letter in _SHORT, _READABLE, found=f"Helm has no flag -{letter}", look=look)
        name, rest = _SHORT[letter], word[end:]
        if rest.startswith("=") or (rest and name in _OPTIONS.split()):
            yield name, rest.removeprefix("=")
            return
        yield name, None
