"""Chooses what Helm may be given of a learner's flags: nothing that reaches beyond their folder."""

import csv
import os
import re
from collections.abc import Iterator
from pathlib import Path

from kindlab.learn import Blocked, Work, expect, tr

from .choices import FILE, SOLUTION
from .command import SET_FLAGS, Command, Flag

# Other flags with a value choose a cluster, credentials or a cache. They change nothing that is
# installed, and so are left out.
_HARMLESS = {
    *SET_FLAGS,
    *("--namespace", "--version", "--timeout", "--name-template", "--description", "--labels"),
    *("--output", "--history-max", "--server-side", "--color", "--colour"),
}
_NEEDING_THE_NETWORK = {"--verify", "--enable-dns"}
# A shell makes .traefik-values.yaml of PowerShell's .\traefik-values.yaml.
_THE_FILE = re.compile(r"(.*[/\\]|\.)?traefik-values\.ya?ml")
_LARGEST = 1 << 20


def options(work: Work, command: Command) -> list[str]:
    """All that Helm may be given, but for the values files."""
    words: list[str] = []
    for flag in command.flags:
        # A template for the name can look up hosts.
        is_code = flag.name == "--name-template" and "{{" in flag.word
        if is_code or (flag.name in {"--post-renderer", "--repo"} and flag.value):
            raise _not_judged(flag.word)
        if flag.name == "--set-file":
            words += _set_files(work, flag.value or "")
        elif flag.name in _HARMLESS or not (flag.takes_value or flag.name in _NEEDING_THE_NETWORK):
            words.append(flag.word)
    return words


def values_files(work: Work, command: Command) -> list[str]:
    """Flags that give Helm copies of the command's values files, of which one is the lesson's."""
    lists = (flag.value or "" for flag in command.given("--values"))
    names = [name for row in csv.reader(it.replace("\n", " ") for it in lists) for name in row]
    expect(
        any(map(_THE_FILE.fullmatch, names)),
        tr("the values of {file}", file=FILE),
        found=", ".join(names) or tr("no values file"),
        look=tr("Pass it with -f or --values."),
    )
    words = []
    for number, name in enumerate(names):
        is_overridden = any(map(_THE_FILE.fullmatch, names[number + 1 :]))
        shown, text = _values(work, name, is_overridden)
        words.append(f"--values={work.offline_helm.saved(shown, text.encode())}")
    return words


def _values(work: Work, name: str, is_overridden: bool) -> tuple[str, str]:
    """The command is for a pipeline, whose files need not all be in the learner's folder."""
    if "://" in name or name == "-":
        raise _not_judged(f"--values={name}")
    if _THE_FILE.fullmatch(name) and not _is_at_hand(work, name):
        if not (own := work.folder.locate(FILE)):
            return FILE, SOLUTION
        name = own.name
    if is_overridden and _is_inside(work, name) and not _is_at_hand(work, name):
        return FILE, ""
    _expect_at_hand(work, Flag("--values", name), name)
    return re.sub(r'[,"]', "_", Path(name).name), work.folder.read(name).text


def _set_files(work: Work, pairs: str) -> Iterator[str]:
    flag = Flag("--set-file", pairs)
    for pair in pairs.split(","):
        if not (found := re.fullmatch(r"((?:[\w.\[\]/-]|\\\.)+)=([^\\{:]+)", pair)):
            raise _not_judged(flag.word)
        with _expect_at_hand(work, flag, found[2]).open("rb") as file:
            yield f"--set-file={found[1]}={work.offline_helm.saved('text', file.read(_LARGEST))}"


def _expect_at_hand(work: Work, flag: Flag, name: str) -> Path:
    if not _is_inside(work, name):
        raise _not_judged(flag.word)
    expect(
        _is_at_hand(work, name),
        tr("{name} in {folder}", name=name, folder=work.folder.path),
        found=tr("no such file"),
        look=tr("Helm stops at a file that is missing. Write it, or leave it out of the command."),
    )
    return work.folder.path / name


def _is_inside(work: Work, name: str) -> bool:
    path = Path(os.path.realpath(work.folder.path / name))
    return path.is_relative_to(work.folder.path.resolve()) and not name.startswith("~")


def _is_at_hand(work: Work, name: str) -> bool:
    path = work.folder.path / name
    return _is_inside(work, name) and os.access(path, os.R_OK) and path.is_file()


def _not_judged(word: str) -> Blocked:
    return Blocked(
        tr(
            "I cannot judge a command with {flag}. For your command, a check runs no other "
            "program, contacts no host and reads no file outside your folder. Leave it out, or "
            "name a file in your folder.",
            flag=word[:120],
        )
    )
