"""What is wrong with a stale step, in words that are the same on every run."""

from collections.abc import Callable, Sequence

from kindlab.claims.verdict import Status
from kindlab.pages.match import noise
from kindlab.pages.match.volatile import Context, Row, rows_of, words_of
from kindlab.pages.run.outcome import Outcome
from kindlab.supply.cache import fingerprint
from kindlab.text.plain import shortened
from kindlab.text.secret_values import MARK

_MOST_LINES, _WIDTH = 6, 160


def of(outcome: Outcome, safe: Callable[[str], str] | None, nodes: Sequence[str]) -> dict[str, str]:
    """The fingerprint covers all of it, and the text only its first lines.

    `safe` takes the secrets out of a printed line, so that not even a hash of one is kept. It is
    None if the whole output is a secret.
    """
    if outcome.status == Status.DIFFERS and outcome.comparison:
        shown = [" ".join(line.text.split()) for line in outcome.comparison.missing]
        rows, ending = outcome.comparison.extra, []
    else:
        lines = [line for line in outcome.printed.text.split("\n") if not noise.is_noise(line)]
        rows = list(rows_of(lines, Context(nodes=tuple(nodes), typed=outcome.step.command)))
        shown, ending = [], [f"exit status {outcome.printed.status}"]
    if safe:
        printed = [_steady(row, safe) for row in rows if not row.is_in_any_order]
        printed += sorted(_steady(row, safe) for row in rows if row.is_in_any_order)
    else:
        printed = [MARK]
    return {
        "difference": "\n".join([*_first("-", shown), *_first("+", printed), *ending]),
        "fingerprint": fingerprint(outcome.step.command.split(), shown, printed, ending),
    }


def _steady(row: Row, safe: Callable[[str], str]) -> str:
    """Where a secret was taken out, the other words keep what is known of their volatile parts."""
    steady = {word.text: word.steady for word in row.words}
    return " ".join(steady.get(word.text, word.text) for word in words_of(safe(row.text)))


def _first(sign: str, lines: list[str]) -> list[str]:
    first, more = lines[:_MOST_LINES], len(lines) - _MOST_LINES
    return [f"{sign} {shortened(line, _WIDTH)}" for line in first] + (
        [f"  (and {more} more)"] if more > 0 else []
    )
