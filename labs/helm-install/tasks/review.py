"""Reviews a values file as a colleague would: line by line, with the chart at hand."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from kindlab.learn import YamlFile, expect, tr

from .choices import KEYS, UNSET, Fault, KeyPath, same, shown, unmet_in_values, value_at
from .reference import Key, Reference, type_of

_CHOICE_PATHS = [tuple(key.split(".")) for key in KEYS]
# The choices' keys, and the sections above them.
_CHOICE_PLACES = sorted({path[:end] for path in _CHOICE_PATHS for end in range(1, len(path) + 1)})
# What `helm create` and the lesson's other chart call it.
_HABITS = {"replicaCount": "replicas"}


@dataclass(frozen=True)
class Remarks:
    mistakes: list[str]  # keys that the chart lacks, and values of the wrong type
    missed: list[str]  # choices that seem unmade, where no mistake explains it
    copies: list[str]  # of the chart's defaults
    has_only_choices: bool


def review(file: YamlFile, reference: Reference) -> Remarks:
    values: dict[str, Any] = {}
    for document in file.documents:
        expect(
            isinstance(document, dict),
            tr("keys and their values in {file}", file=file.path.name),
            found=shown(document),
            look=tr("Write `key: value`, with a space after the colon and no dash before the key."),
        )
        values = _merged(values, document)
    found = _Review(values, reference)
    found.walk(values, reference.root, ())
    explained = [fault.path for fault in found.mistakes] + found.meant
    missed = [
        fault
        for fault in unmet_in_values(values)
        if not any(fault.path[: len(path)] == path for path in explained)
    ]
    told = {fault.path for fault in missed}
    copies = [fault for fault in found.copies if fault.path not in told]

    def texts(faults: Iterable[Fault]) -> list[str]:
        return [_with_line(fault, file, values) for fault in faults]

    return Remarks(texts(found.mistakes), texts(missed), texts(copies), found.has_only_choices)


def _merged(earlier: Any, later: Any) -> Any:
    """As Helm 4 merges a file's documents: maps key by key, and anything else whole."""
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {key: _merged(earlier.get(key), value) for key, value in later.items()}


def _with_line(fault: Fault, file: YamlFile, values: dict[str, Any]) -> str:
    if value_at(values, fault.path) is UNSET:
        return fault.text
    *_, last = (each for each in file.documents if value_at(each, fault.path) is not UNSET)
    line = value_at(last, fault.path[:-1]).lines[fault.path[-1]]
    return tr("line {line}: {remark}", line=line, remark=fault.text)


class _Review:
    def __init__(self, values: dict[str, Any], reference: Reference) -> None:
        self.values, self.reference = values, reference
        self.known_paths = list(reference.root.paths())
        self.mistakes: list[Fault] = []
        self.copies: list[Fault] = []
        self.meant: list[KeyPath] = []  # the keys that the learner has been pointed to
        self.has_only_choices = True

    def walk(self, values: dict[str, Any], section: Key, above: KeyPath) -> None:
        for name, value in values.items():
            path = (*above, name)
            self.has_only_choices &= path in _CHOICE_PLACES
            if not (key := section.children.get(name)):
                self._stranger(path, value, section)
            elif mistake := _wrong_type(path, value, key):
                self.mistakes.append(Fault(path, mistake))
            elif isinstance(value, dict) and value:
                self.walk(value, key, path)
            elif same(value, key.default):
                text = tr("{key} repeats the chart's default", key=".".join(path))
                self.copies.append(Fault(path, text))

    def _stranger(self, path: KeyPath, value: object, section: Key) -> None:
        """A key that the reference lacks. It may still be free-form, or one the lesson omits."""
        said = {"version": self.reference.version, "key": ".".join(path)}
        if section.is_closed or self.reference.ignores(path[:-1], path[-1]):
            text = (
                tr("chart {version} has no key {key}, and Helm refuses it.", **said)
                if section.is_closed
                else tr("chart {version} has no key {key}, and Helm ignores it in silence.", **said)
            )
            meant = _moved(path, self.known_paths) or _respelled(path, self.known_paths, 0.7)
        else:
            text = tr("{key} looks like a slip.", **said)
            meant = self._moved_choice(path) or _respelled(path, _CHOICE_PLACES, 0.85)
            if not meant:
                if isinstance(value, dict):
                    self.walk(value, Key(), path)
                return
        if meant:
            self.meant.append(meant)
            text += " " + (
                tr("Dots nest keys only in --set: here, indent each key under the one before.")
                if "." in path[-1]
                else tr("Did you mean {name}?", name=".".join(meant))
            )
        self.mistakes.append(Fault(path, text))

    def _moved_choice(self, path: KeyPath) -> KeyPath | None:
        """The place of a choice's key of this name, if the file has nothing there."""
        vacant = [
            p for p in _CHOICE_PLACES if p[-1] != "enabled" and value_at(self.values, p) is UNSET
        ]
        return _moved(path, vacant + (_CHOICE_PATHS if "." in path[-1] else []))


def _moved(path: KeyPath, places: Sequence[KeyPath]) -> KeyPath | None:
    if (dotted := (*path[:-1], *path[-1].split("."))) in places:
        return dotted
    name = _HABITS.get(path[-1], path[-1])
    found = [place for place in places if place[-1] == name]
    of_a_choice = [place for place in found if place in _CHOICE_PLACES]
    nearby = [place for place in found if place[: len(path) - 1] == path[:-1]]
    return next((some[0] for some in (of_a_choice, nearby, found) if len(some) == 1), None)


def _respelled(path: KeyPath, places: Sequence[KeyPath], cutoff: float) -> KeyPath | None:
    siblings = {place[-1].lower(): place for place in places if place[:-1] == path[:-1]}
    close = get_close_matches(path[-1].lower(), siblings, n=1, cutoff=cutoff)
    return siblings[close[0]] if close else None


def _wrong_type(path: KeyPath, value: object, key: Key) -> str | None:
    said = {"key": ".".join(path), "value": shown(value)}
    if value is None:  # it removes the default, which is harmless unless the choices go with it
        holds_choice = path in _CHOICE_PLACES and path not in _CHOICE_PATHS
        return tr("{key} has nothing indented under it", **said) if holds_choice else None
    found = type_of(value)
    if not key.types or found in key.types or (found == "integer" and "number" in key.types):
        if key.choices and value not in key.choices:
            choices = ", ".join(map(shown, key.choices))
            return tr("{key} is {value}, and must be one of {choices}", choices=choices, **said)
        return None
    said["wanted"] = " / ".join(filter(None, map(_in_words, key.types)))
    if not isinstance(value, str):
        text = tr("{key} is {value}, and the chart wants {wanted}.", **said)
        fix = tr("Put it in quotes.") if "string" in key.types else ""
    else:
        text = tr("{key} is the text {value}, and the chart wants {wanted}.", **said)
        is_quoted = value.lower() in {"true", "false"} or value.isdigit()
        fix = tr("Remove the quotes.") if is_quoted else ""
        fix = tr("Put a space after the colon.") if ":" in value and "object" in key.types else fix
    return f"{text} {fix}".strip()


def _in_words(schema_type: str) -> str | None:
    return {
        "boolean": tr("true or false"),
        "integer": tr("a whole number"),
        "number": tr("a number"),
        "string": tr("text"),
        "array": tr("a list"),
        "object": tr("keys indented under it"),
    }.get(schema_type)
