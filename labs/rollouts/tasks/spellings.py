"""Reads an answer however it was spelled. Any of them may be of any type."""

import re

from kindlab.learn import Unsolved, expect

_SETTINGS = {"type": "strategy", "strategy": "strategy"}
_SETTINGS |= {"maxsurge": "max_surge", "maxunavailable": "max_unavailable"}
_TYPES = {"recreate": "Recreate", "rollingupdate": "RollingUpdate"}
_STRATEGY = "Recreate, or bounds such as {maxSurge: 2, maxUnavailable: 50%}"


def quoted(work, key):
    return f"{key}: {str(work.answers[key])[:80]}"


def count(work, key):
    match = re.fullmatch(r"([0-9]{1,9})(\.0| *pods?)?", str(work.answers[key]).strip(), re.I)
    expect(match, "a number of pods", found=quoted(work, key), look=work.task.questions[key])
    return int(match[1])


def pairs(work, key):
    """From `4/0, 3/2`, `[[4, 0], [3, 2]]`, `[{old: 4, new: 0}]` and the like."""
    answer = work.answers[key]
    if isinstance(answer, list):
        answer = [(a.get("old"), a.get("new")) if isinstance(a, dict) else a for a in answer]
    numbers = [int(digits) for digits in re.findall("[0-9]{1,9}", str(answer))]
    expect(
        numbers and len(numbers) % 2 == 0,
        "pairs of old/new, such as [4/0, 3/2]",
        found=quoted(work, key),
        look=work.task.questions[key],
    )
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def strategy(work, key):
    """The rollout model's arguments, from a Deployment's `strategy` or the same in plain words."""
    settings = {}
    for name, value in _settings(work.answers[key]):
        if not (setting := _SETTINGS.get(_squeezed(name))):
            raise Unsolved(_STRATEGY, quoted(work, key), f"A strategy has no {name[:40]!r}.")
        text = str(value).replace(" ", "")
        settings[setting] = _TYPES.get(_squeezed(text), text)
    expect(settings, _STRATEGY, found=quoted(work, key), look=work.task.questions[key])
    return settings


def _settings(answer):
    if isinstance(answer, dict):
        for name, value in answer.items():
            if _squeezed(name) == "rollingupdate" or isinstance(value, dict):
                yield from _settings(value)
            elif value is None:  # YAML reads {maxSurge:0}, with no space, as one key
                yield from _settings(name)
            else:
                yield name, value
    elif isinstance(answer, list):
        for part in answer:
            yield from _settings(part)
    elif isinstance(answer, str):
        for name in re.findall(r"recreate|rolling[ _-]?update", answer, re.I):
            yield "type", name
        yield from re.findall(r"(max[ _-]?[a-z]+)[ :=]*([^\s,;]+(?: %)?)", answer, re.I)


def _squeezed(name):
    return re.sub("[ _-]", "", name).lower()
