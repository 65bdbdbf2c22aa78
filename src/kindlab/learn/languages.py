"""Chooses the learner's language, and reads its catalogues: kindlab's own, and each lab's."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from kindlab.errors import UsageError
from kindlab.host import progress
from kindlab.resources import WORDS
from kindlab.text.translation import placeholders

if TYPE_CHECKING:
    from babel.messages import Catalog, Message

ENGLISH = "en"
MODEL_TRANSLATED = "model-translated"
_LOCALE = re.compile(r"([a-z]{2,3})(?:[_-]([a-z0-9]{2,4}))?(?:[.@].*)?", re.I)
_VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")  # in gettext's order


@dataclass
class Language:
    code: str = ENGLISH
    translations: dict[str, str] = field(default_factory=dict)
    translators: dict[Path, str] = field(default_factory=dict)  # by the folder of each lab


def choose(asked: str | None, labs: Path) -> Language:
    """The language that was asked for, or else the locale's, if anything is translated into it."""
    locales = next((os.environ[name] for name in _VARIABLES if os.environ.get(name)), "")
    wanted = codes(asked) if asked else [it for one in locales.split(":") for it in _codes(one)]
    for code in wanted:
        if code == ENGLISH:
            return Language()
        if files := [*sorted(labs.glob(f"*/{WORDS.name}/{code}.po")), *WORDS.glob(f"{code}.po")]:
            return _loaded(code, files)
    if asked:
        progress.say(f"Nothing is translated into {asked}, so this is in English.")
    return Language()


def codes(asked: str) -> list[str]:
    """Such as pt_BR and pt, for pt-br."""
    if not (found := _codes(asked)):
        raise UsageError(f"{asked!r} names no language.", "Give its code, such as en, fr or ja.")
    return found


def read(file: Path) -> "Catalog":
    from babel.messages.pofile import PoFileError, read_po  # English can spare its imports

    try:
        with file.open(encoding="utf-8-sig") as text:
            return read_po(text, abort_invalid=True)
    except (PoFileError, ValueError, LookupError) as error:
        cause = f"{file} cannot be read: {error}"
        raise UsageError(cause, "It must be a gettext catalogue, in UTF-8.") from None


def is_usable(message: "Message") -> bool:
    if not (isinstance(message.id, str) and isinstance(message.string, str)):
        return False
    is_filled_in = bool(message.id and message.string) and not message.fuzzy
    return is_filled_in and placeholders(message.id) == placeholders(message.string)


def _codes(locale: str) -> list[str]:
    if not (found := _LOCALE.fullmatch(locale)):
        return []
    language = found[1].lower()
    return [f"{language}_{found[2].upper()}", language] if found[2] else [language]


def _loaded(code: str, files: list[Path]) -> Language:
    language = Language(code)
    for file in files:
        try:
            catalogue = read(file)
        except UsageError as error:  # which is the maintainer's to mend, and must stop no learner
            progress.say(f"{error.cause}. Its texts are in English.")
            continue
        language.translations |= {str(m.id): str(m.string) for m in catalogue if is_usable(m)}
        language.translators[file.parents[1]] = catalogue.last_translator
    return language
