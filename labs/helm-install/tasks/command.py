"""Sorts a Helm command's words into flags and arguments, so that they can be screened.

Helm itself says which flags there are, and which take a value. What they mean is left to Helm too.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

from kindlab.learn import Unsolved, Work, tr

SET_FLAGS = ("--set", "--set-string", "--set-literal", "--set-json")
_VERBS = ("install", "upgrade", "template")
_LINE_OF_HELP = re.compile(r"^ +(?:(-\w), )?(--[\w-]+)( [^\s\[]+)?(\[=\S+)?  ", re.M)


class Flag(NamedTuple):
    name: str
    value: str | None
    takes_value: bool = True

    @property
    def word(self) -> str:
        """With its value attached, so that Helm cannot take that for anything else."""
        return self.name if self.value is None else f"{self.name}={self.value}"


@dataclass(frozen=True)
class Command:
    verb: str  # "" if it is none that renders a chart
    arguments: Sequence[str] = ()
    flags: Sequence[Flag] = ()

    def given(self, *names: str) -> list[Flag]:
        return [flag for flag in self.flags if flag.name in names]


def read(work: Work, words: Sequence[str]) -> Command:
    """`words` are those after `helm`."""
    if not (verb := next((word for word in words if word in _VERBS), "")):
        return Command("")
    known = _flags_of(work, verb)
    arguments: list[str] = []
    flags: list[Flag] = []
    for word in (rest := iter(words)):
        if word == "--" and arguments:
            arguments += rest
        elif word.startswith("-") and word.strip("-"):
            flags += _flags_in(work, verb, known, word, rest)
        elif arguments:
            arguments.append(word)
        elif word == verb:
            _expect_the_verb_found(work, verb, flags)
            arguments.append(word)
        else:
            break
    return Command(verb, arguments[1:], flags) if arguments else Command("")


def refused(work: Work, refusal: str, look: str) -> Unsolved:
    version = work.offline_helm.tool.version
    found = tr("Helm {version} refuses it: {error}", version=version, error=refusal)
    return Unsolved(tr("a command that Helm accepts"), found, look)


def _flags_of(work: Work, verb: str) -> dict[str, Flag]:
    lines = _LINE_OF_HELP.findall(work.offline_helm.ask(verb, "--help").stdout)
    return {
        spelling: Flag(long, None, takes_value=bool(value and not optional))
        for short, long, value, optional in lines
        for spelling in (short, long)
        if spelling
    }


def _flags_in(
    work: Work, verb: str, known: dict[str, Flag], word: str, rest: Iterator[str]
) -> Iterator[Flag]:
    """One long flag, or several short ones such as -if."""
    end = len(word.partition("=")[0]) if word.startswith("--") else 2
    while word:
        spelling, attached, word = word[:end], word[end:], ""
        flag = known.get(spelling) or _hidden_flag(work, verb, known, spelling)
        if attached.startswith("=") or (attached and flag.takes_value):
            flag = flag._replace(value=attached.removeprefix("="))
        elif attached:
            word = f"-{attached}"
        elif flag.takes_value:
            if (value := next(rest, None)) is None:
                refusal = work.offline_helm.ask(verb, "--help", spelling).refusal
                raise refused(work, refusal, tr("Give {flag} a value.", flag=spelling))
            flag = flag._replace(value=value)
        yield flag


def _hidden_flag(work: Work, verb: str, known: dict[str, Flag], spelling: str) -> Flag:
    """The help leaves some out, such as Helm 4's --atomic."""
    is_short = len(spelling) == 2
    # After -h, even a dash is read as a short flag.
    asked = ["--help", f"-h{spelling[1]}" if is_short else spelling]
    refusal = work.offline_helm.ask(verb, *asked).refusal
    if not refusal or refusal.startswith("flag needs an argument"):
        return Flag(spelling, None, takes_value=bool(refusal))
    if spelling == "--rollback-on-failure":
        look = tr("That is Helm 4's name for --atomic.")
    elif is_short:
        look = tr("A long flag takes two dashes.")
    elif close := get_close_matches(spelling, {*known, "--atomic"} - {spelling}, 1, cutoff=0.8):
        look = tr("Did you mean {name}?", name=close[0])
    else:
        look = tr("`helm {verb} --help` lists its flags.", verb=verb)
    raise refused(work, refusal, look)


def _expect_the_verb_found(work: Work, verb: str, before: Sequence[Flag]) -> None:
    """Before its verb, Helm may take the word after a switch for the switch's value."""
    switches = [flag.word for flag in before if not flag.takes_value]
    if switches and (refusal := work.offline_helm.ask(*switches, verb, "--help").refusal):
        raise refused(work, refusal, tr("Put the flags after `{verb}`.", verb=verb))
