"""kindlab-known.toml: the stale steps that a course has accepted for now.

An entry excuses its difference on every version, since the same difference on another version is
no news. It notes where it was seen only so that a run on one version does not drop what another
needs. Steps are given here as report.json has them.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from kindlab.claims.verdict import STALE, Status
from kindlab.course.toml_file import Section, TomlFile, form
from kindlab.errors import UsageError
from kindlab.host import files
from kindlab.text.plain import shortened
from kindlab.text.secret_values import MARK

FILE_NAME = "kindlab-known.toml"
_MOST_MEGABYTES = 20
_HEADING = """\
# These steps are known to be stale, so they fail no run. Any other difference does.
# `kindlab run --record-known` writes this file. Commit it, and delete any entry that you reject.
# In a difference, - is the page, + is the real output, and * is what changes from run to run.
"""

Step = dict[str, Any]


@dataclass(frozen=True)
class Entry(Section):
    page: str
    command: str
    difference: str
    seen_on: list[str]
    fingerprint: Annotated[str, form("[0-9a-f]{12}", "12 hexadecimal digits")]


@dataclass(frozen=True)
class _Document(Section):
    known: list[Entry] = field(default_factory=list)


def read(path: Path) -> list[Entry]:
    if not (path.exists() or path.is_symlink()):
        return []
    try:
        file = TomlFile.read(path, most_megabytes=_MOST_MEGABYTES)
        return file.checked(_Document, file.table).known
    except UsageError as error:
        fix = "Mend it or restore it. Or delete it, and run `kindlab run --record-known` again."
        raise UsageError(error.cause, fix) from None


def write(path: Path, entries: list[Entry]) -> None:
    """The order owes nothing to the pages' lines, so that moving those changes no byte."""
    in_order = sorted(entries, key=lambda entry: (entry.page, entry.command, entry.fingerprint))
    files.replace(path.resolve(), "\n".join([_HEADING, *map(_as_toml, in_order)]))


def mark(steps: list[Step], entries: list[Entry]) -> None:
    """Each entry of the page excuses one step."""
    unused = Counter(entry.fingerprint for entry in entries)
    for step in steps:
        if step["status"] in STALE and unused[step["fingerprint"]]:
            unused[step["fingerprint"]] -= 1
            step["known"] = True


def revised(
    page: str, steps: list[Step], entries: list[Entry], versions: str
) -> tuple[list[Entry], list[Entry]]:
    """A page's entries after its run on those versions, and the ones that no longer occur."""
    stale = [step for step in steps if step["status"] in STALE and not step.get("updated")]
    kept, gone = [], []
    # Of entries that are alike, one that was seen here before takes the step.
    for entry in sorted(entries, key=lambda entry: versions not in entry.seen_on):
        if step := next((it for it in stale if it["fingerprint"] == entry.fingerprint), None):
            stale.remove(step)
            kept.append(replace(entry, seen_on=sorted({*entry.seen_on, versions})))
        elif (still := _may_still_occur_on(entry, steps, versions)) == entry.seen_on:
            kept.append(entry)
        else:
            gone.append(entry)
            kept += [replace(entry, seen_on=still)] if still else []
    kept += (Entry(page, _name(s), s["difference"], [versions], s["fingerprint"]) for s in stale)
    return kept, gone


def _may_still_occur_on(entry: Entry, steps: list[Step], versions: str) -> list[str]:
    own = [step for step in steps if _name(step) == entry.command]
    # A command that was blocked may be redacted otherwise, since its Secret was never made.
    candidates = steps if MARK in entry.command else own
    if any(step["status"] == Status.BLOCKED for step in candidates):
        return entry.seen_on
    return [other for other in entry.seen_on if other != versions] if own else []


def _name(step: Step) -> str:
    return shortened(step["command"], 160)


def _as_toml(entry: Entry) -> str:
    import tomlkit  # late, since it is slow to import

    difference = entry.difference.replace("\r\n", "\n").strip("\n")
    is_plain = "'''" not in difference and difference.replace("\n", "").isprintable()
    lines = tomlkit.value(f"'''\n{difference}\n'''") if is_plain else difference
    return tomlkit.dumps({"known": [vars(entry) | {"difference": lines}]})
