"""Reads an answer in English or French, as YAML or in plain words.

Every word has to be understood, so that "not Recreate" is never taken for Recreate.
"""

import re
import unicodedata
from dataclasses import dataclass
from itertools import cycle

from kindlab.learn import Form, Unreadable, Work, number, tr

_OLD = r"(?:old|ancien(?:ne)?s?|vieux)\b"
_NEW = r"(?:new|nouveaux?|nouvelles?)\b"
_BETWEEN_STEPS = (
    r"\b(?:then|and|finally|first|to|puis|et|ensuite|enfin|d abord|pods?)\b|[^\w?]|\.(?!\d)"
)

_RECREATE = r"\b(?:re-?create|recreer|recreation)\b"
_ROLLING = r"\b(?:rolling[ _-]?update|rolling|mise a jour progressive)\b"
_TYPE = f"{_RECREATE}|{_ROLLING}"
_RULED_OUT = (
    r"\b(?:not|no|never|rather than|instead of|pas|non|jamais|plutot que?|au lieu (?:de|du|d))"
    rf"(?: (?:a|the|de|du|un|une|le|la|en))? ({_TYPE})"
)
_BOUND = (
    r"\bmax[ _-]?(surge|unavailable)[ :=]*(?:(?:of|to|at|a|de) )?"
    r"(-?\d{1,12}(?:\.\d+)?(?: ?%)?)(?!\d)"
)
# The lesson's own answer adds these, which have no bearing on the bounds.
_OTHER_SETTING = (
    r"\b(?:minreadyseconds|progressdeadlineseconds|revisionhistorylimit)(?:[ :=]*\d+ ?s?\b)?"
    r"|\b(?:(?:readiness|liveness|health) ?)?probes?\b|\bsondes?(?: de sante)?\b"
)
_FILLER = (
    r"\b(?:spec|strategy|strategie|type|with|and|plus|use|choose|i|would|a|the|pods?|avec|et|je|"
    r"j|choisis|choisirais|utiliser?|une?|des|la|le|surtout)\b|: none\b|[^\w?]"
)
# What follows a word such as "because", or a remark about the outage, explains the answer.
_REASON = (
    r"\b(?:because|since|so that|car|parce qu|puisqu|pour|afin)e?\b.*"
    rf"|[,;:(.-](?!.*(?:{_TYPE}|\bmax|\?|\b(?:but|mais|wrong|bad|faux|mauvaise?)\b))"
    r".*\b(?:outage|downtime|overlap|interruption|coupure|versions)\b.*"
)


@dataclass(frozen=True)
class Strategy:
    name: str
    max_surge: str | None
    max_unavailable: str | None


def pod_count() -> Form:
    english = ("pod", "replica", "copy", "copies", "new", "available")
    return number(*english, "réplique", "copie", "nouveau", "nouveaux", "disponible")


def pairs(work: Work, key: str) -> list[tuple[int, int]]:
    """From `4/0, 3/2`, `[[4, 0], [3, 2]]`, `[{new: 0, old: 4}]`, `4 old, 0 new` and the like."""
    text = _plain(work, key)
    counts = [int(digits) for digits in re.findall(r"[0-9]{1,9}", text)]
    labels = [bool(re.match(_OLD, label)) for label in re.findall(f"{_OLD}|{_NEW}", text)]
    is_old = labels or [True, False]
    if (
        not counts
        or len(counts) % 2
        or len(is_old) not in {2, len(counts)}
        or any(one == other for one, other in zip(is_old[::2], is_old[1::2], strict=True))
        or re.search(r"\d\.\d|\d{10}", text)
        or re.sub(f"[0-9]|{_OLD}|{_NEW}|{_BETWEEN_STEPS}", "", text)
    ):
        raise Unreadable(
            work.answers.quote_of(key), tr("pairs of old/new, such as [3/2, 1/4, 0/4]")
        )
    steps = zip(counts[::2], counts[1::2], cycle(is_old[::2]))
    return [(one, other) if old_first else (other, one) for one, other, old_first in steps]


def strategy(work: Work, key: str) -> Strategy:
    """From a Deployment's `strategy`, or the same in words."""
    text = re.sub(_REASON, "", _plain(work, key))
    text = re.sub(r"rollingupdate ?: ?(?=\{|none)", ": ", text)  # the field, not the type
    ruled_out, text = _taken(_RULED_OUT, text)
    found, text = _taken(_BOUND, text)
    types, text = _taken(f"({_TYPE})", text)
    bounds = {(match[1], match[2].replace(" ", "")) for match in found}
    names = {_name(match[1]) for match in types} or ({"RollingUpdate"} if bounds else set())
    unknown = re.sub(f"{_OTHER_SETTING}|{_FILLER}", " ", text).split()
    if (
        unknown
        or len(names) != 1
        or names & {_name(match[1]) for match in ruled_out}
        or len(dict(bounds)) < len(bounds)
    ):
        raise Unreadable(
            work.answers.quote_of(key),
            tr("one choice: Recreate, or bounds such as {maxSurge: 2, maxUnavailable: 50%}"),
            tr("I do not know '{word}'. A remark can go after a #.", word=unknown[0][:40])
            if unknown
            else "",
        )
    return Strategy(names.pop(), dict(bounds).get("surge"), dict(bounds).get("unavailable"))


def _plain(work: Work, key: str) -> str:
    """In lower case, with no accents and no quotes. A list or a mapping reads much as typed."""
    letters = unicodedata.normalize("NFKD", work.answers.text_of(key)[:2000]).casefold()
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.sub("[\\s\"'`«»\u2019]+", " ", bare).strip()


def _taken(pattern: str, text: str) -> tuple[list[re.Match[str]], str]:
    """The matches, and the text without them."""
    return list(re.finditer(pattern, text)), re.sub(pattern, " ", text)


def _name(spelled: str) -> str:
    return "Recreate" if re.match(_RECREATE, spelled) else "RollingUpdate"
