"""Texts in the learner's language. As in gettext, the English text is the key and the fallback.

So a translation cannot go stale unseen: once its English changes, it is no longer found.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_in_use: list[Mapping[str, str]] = [{}]


def tr(text: str, /, **values: object) -> str:
    """The text in the language in use, with each `{name}` of `values` filled in."""
    return filled(_in_use[-1].get(text, text), values)


def filled(text: str, values: Mapping[str, object]) -> str:
    """Other braces stay, and so do any within a value."""
    return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), text)


def placeholders(text: str) -> set[str]:
    return set(_PLACEHOLDER.findall(text))


@contextmanager
def using(translations: Mapping[str, str]) -> Iterator[None]:
    _in_use.append(translations)
    try:
        yield
    finally:
        _in_use.pop()
