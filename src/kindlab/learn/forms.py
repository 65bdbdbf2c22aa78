"""The forms in which an answer can be read, in English and in the lessons' languages.

A form reads the whole answer or none of it, so that "not 2" is never taken for 2.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from kindlab.learn.answers import Answers
from kindlab.learn.task import Unreadable
from kindlab.text.translation import tr

_NUMERALS = (
    "zero one two three four five six seven eight nine ten",
    "zéro un deux trois quatre cinq six sept huit neuf dix",
    "không một hai ba bốn năm sáu bảy tám chín mười",
    "零 一 二 三 四 五 六 七 八 九 十",
    "ゼロ ひとつ ふたつ みっつ",
    "none une",
)
_NUMBERS = {word: value for row in _NUMERALS for value, word in enumerate(row.split())}
_NUMBERS |= dict.fromkeys(["no", "aucun", "aucune", "không có", "なし"], 0)
# They may stand around any number, and change nothing.
_BEFORE = "only|just|exactly|seulement|exactement|chỉ"
_AFTER = "seule?|seulement|only|cái|個|つ|台|件|番|です"
_ARTICLES = ("a", "an", "the", "un", "une", "le", "la", "l", "một")


@dataclass(frozen=True)
class Form:
    """How an answer is read. `read(text)` returns its usual spelling, or None."""

    read: Callable[[str], str | None]
    accepted: str  # for a learner whose answer it cannot read

    def of(self, answers: Answers, key: str) -> str:
        if (read := self.read(answers.text_of(key))) is None:
            raise Unreadable(answers.quote_of(key), self.accepted)
        return read


def number(*units: str) -> Form:
    """A whole number in digits, or up to ten in words, alone or with one of the units."""
    unit = "|".join([*(f"{re.escape(plain(each))}s?" for each in units), "(?!)"])
    numeral = "|".join([r"[0-9]{1,9}(?:\.0)?", *_NUMBERS])
    pattern = re.compile(
        rf"(?:(?:{_BEFORE}|the|le|{unit}) ?){{0,2}}({numeral})(?: ?(?:{_AFTER}|{unit})){{0,3}}"
    )

    def read(answer: str) -> str | None:
        found = pattern.fullmatch(plain(answer))
        return found and str(_NUMBERS[found[1]] if found[1] in _NUMBERS else int(float(found[1])))

    return Form(read, tr("a whole number, in digits"))


def one_of(options: Mapping[str, Sequence[str]]) -> Form:
    """An option's key, one of its spellings, or both, as in "(b) the second one"."""
    known: dict[str, str] = {}
    for key, spellings in options.items():
        bare = {re.sub(f"^({'|'.join(_ARTICLES)}) ", "", plain(it)) for it in (key, *spellings)}
        said = bare | {f"{article} {it}" for article in _ARTICLES for it in bare if len(it) > 1}
        marks = (" ", ". ", ": ", " : ", " - ")
        labelled = {plain(key) + mark + it for mark in marks for it in said}
        known |= dict.fromkeys(said | labelled, key)
    known |= {plain(it): key for key, spellings in options.items() for it in (key, *spellings)}
    accepted = tr("one of these: {options}", options=", ".join(options))
    return Form(lambda answer: known.get(plain(answer)), accepted)


def plain(answer: str) -> str:
    """Without case, quotes, brackets and a full stop, and with full-width letters made usual."""
    folded = unicodedata.normalize("NFKC", answer).casefold()
    marks = "\\s\\[\\](){}\"'`,«»“”\u2018\u2019「」、"
    return re.sub(f"[{marks}]+", " ", folded).strip(" .。")
