"""`--shard I/N`: which claims each part of a run takes."""

import re
from collections.abc import Iterable

from kindlab.claims.claim import Claim
from kindlab.errors import UsageError
from kindlab.report.model import Shard


def parse(text: str | None) -> Shard | None:
    if text is None:
        return None
    found = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UsageError(f"--shard is {text!r}, but it must be I/N with I from 1 to N, as in 2/3.")
    return Shard(int(found[1]), int(found[2]))


def share(claims: Iterable[Claim], shard: Shard) -> set[str]:
    """Deals the claims out like cards, sorted by what makes one slow, so each part gets its share.

    Timings would balance better, but machines that disagree on them would disagree on the split.
    """
    deck = sorted(claims, key=lambda claim: (claim.alone, sorted(claim.all_needs), claim.id))
    return {claim.id for claim in deck[shard.index - 1 :: shard.count]}
