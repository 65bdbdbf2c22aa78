"""Reviews a values file as a colleague would: line by line, with the chart at hand."""

from difflib import get_close_matches

from kindlab.learn import expect

from .choices import KEYS, UNSET, Fault, same, shown, unmet, value_at
from .reference import Key, type_of

_CHOICE_PATHS = [tuple(key.split(".")) for key in KEYS]
# The choices' keys, and the sections above them.
_CHOICE_PLACES = sorted({path[:end] for path in _CHOICE_PATHS for end in range(1, len(path) + 1)})
# What `helm create` and the lesson's other chart call it.
_HABITS = {"replicaCount": "replicas"}
_IN_WORDS = {
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "array": "a list",
    "object": "keys indented under it",
}


def remarks(file, reference):
    """What is wrong with the file: mistakes first, then what is missing, then copied defaults."""
    values = {}
    for document in file.documents:
        expect(
            isinstance(document, dict),
            f"keys and their values in {file.path.name}",
            found=shown(document),
            look="Write `key: value`, with a space after the colon and no dash before the key.",
        )
        values = _merged(values, document)
    review = _Review(values, reference)
    review.walk(values, reference.root, ())
    explained = [fault.path for fault in review.mistakes] + review.meant
    missed = [
        fault
        for fault in unmet(values)
        if not any(fault.path[: len(path)] == path for path in explained)
    ]
    told = {fault.path for fault in missed}
    copies = [fault for fault in review.copies if fault.path not in told]
    return [_with_line(fault, file, values) for fault in (*review.mistakes, *missed, *copies)]


def _merged(earlier, later):
    """As Helm 4 merges a file's documents: maps key by key, and anything else whole."""
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {key: _merged(earlier.get(key), value) for key, value in later.items()}


def _with_line(fault, file, values):
    if value_at(values, fault.path) is UNSET:
        return fault.text
    last = [document for document in file.documents if value_at(document, fault.path) is not UNSET][
        -1
    ]
    return f"line {value_at(last, fault.path[:-1]).lines[fault.path[-1]]}: {fault.text}"


class _Review:
    def __init__(self, values, reference):
        self.values, self.reference = values, reference
        self.known_paths = list(reference.root.paths())
        self.mistakes, self.copies = [], []
        self.meant = []  # the keys that the learner has been pointed to

    def walk(self, values, section, above):
        for name, value in values.items():
            path = (*above, name)
            if not (key := section.children.get(name)):
                self._stranger(path, value, section)
            elif mistake := _wrong_type(path, value, key):
                self.mistakes.append(Fault(path, f"{'.'.join(path)} {mistake}"))
            elif isinstance(value, dict) and value:
                self.walk(value, key, path)
            elif same(value, key.default):
                self.copies.append(Fault(path, f"{'.'.join(path)} repeats the chart's default"))

    def _stranger(self, path, value, section):
        """A key that the reference lacks. It may still be free-form, or one the lesson omits."""
        version = self.reference.version
        if section.is_closed or self.reference.ignores(path[:-1], path[-1]):
            fate = "Helm refuses it" if section.is_closed else "Helm ignores it in silence"
            text = f"chart {version} has no key {'.'.join(path)}, and {fate}"
            meant = self._moved(path, self.known_paths) or _respelled(path, self.known_paths, 0.7)
        else:
            text = f"{'.'.join(path)} looks like a slip"
            meant = self._moved_choice(path) or _respelled(path, _CHOICE_PLACES, 0.85)
            if not meant:
                if isinstance(value, dict):
                    self.walk(value, Key(), path)
                return
        if meant:
            self.meant.append(meant)
            is_dotted = "." in path[-1]
            text += (
                ". Dots nest keys only in --set: here, indent each key under the one before"
                if is_dotted
                else f". Did you mean {'.'.join(meant)}?"
            )
        self.mistakes.append(Fault(path, text))

    def _moved_choice(self, path):
        """The place of a choice's key of this name, if the file has nothing there."""
        vacant = [
            p for p in _CHOICE_PLACES if p[-1] != "enabled" and value_at(self.values, p) is UNSET
        ]
        return self._moved(path, vacant + (_CHOICE_PATHS if "." in path[-1] else []))

    def _moved(self, path, places):
        if (dotted := (*path[:-1], *path[-1].split("."))) in places:
            return dotted
        name = _HABITS.get(path[-1], path[-1])
        found = [place for place in places if place[-1] == name]
        of_a_choice = [place for place in found if place in _CHOICE_PLACES]
        nearby = [place for place in found if place[: len(path) - 1] == path[:-1]]
        return next((some[0] for some in (of_a_choice, nearby, found) if len(some) == 1), None)


def _respelled(path, places, cutoff):
    siblings = {place[-1].lower(): place for place in places if place[:-1] == path[:-1]}
    close = get_close_matches(path[-1].lower(), siblings, n=1, cutoff=cutoff)
    return siblings[close[0]] if close else None


def _wrong_type(path, value, key):
    if value is None:  # it removes the default, which is harmless unless the choices go with it
        holds_choice = path in _CHOICE_PLACES and path not in _CHOICE_PATHS
        return "has nothing indented under it" if holds_choice else None
    found = type_of(value)
    if not key.types or found in key.types or (found == "integer" and "number" in key.types):
        if key.choices and value not in key.choices:
            return f"is {shown(value)}, and must be one of {', '.join(map(shown, key.choices))}"
        return None
    wanted = " or ".join(_IN_WORDS[name] for name in key.types if name in _IN_WORDS)
    if found != "string":
        fix = ". Put it in quotes" if "string" in key.types else ""
        return f"is {shown(value)}, and the chart wants {wanted}{fix}"
    is_quoted = value.lower() in {"true", "false"} or value.isdigit()
    fix = ". Remove the quotes" if is_quoted else ""
    fix = ". Put a space after the colon" if ":" in value and "object" in key.types else fix
    return f"is the text {shown(value)}, and the chart wants {wanted}{fix}"
