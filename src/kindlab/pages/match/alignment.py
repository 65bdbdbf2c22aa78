"""Lines up two sequences, of which the first may have gaps that stand for anything.

It serves twice: for the lines of an output, and for the words of a line.
"""

from collections.abc import Callable
from math import inf

Pair = tuple[int | None, int | None]  # an item of each, or of only one


def fits(gaps: list[bool], length: int, same: Callable[[int, int], bool]) -> bool:
    """As a shell matches `*`: on a mismatch, the latest gap takes one item more."""
    shown = real = 0
    retry: tuple[int, int] | None = None
    while real < length:
        if shown < len(gaps) and gaps[shown]:
            shown += 1
            retry = shown, real
        elif shown < len(gaps) and same(shown, real):
            shown, real = shown + 1, real + 1
        elif retry:
            shown, real = retry = retry[0], retry[1] + 1
        else:
            return False
    return all(gaps[shown:])


def aligned(gaps: list[bool], length: int, cost: Callable[[int, int], float]) -> list[Pair]:
    """With the fewest changes. Adding or dropping an item costs 1.

    A gap comes as an item of the first sequence alone, and what it stands for is left out.
    """
    table = [[inf] * (length + 1) for _ in gaps] + [[float(length - j) for j in range(length + 1)]]

    def choices(i: int, j: int) -> list[tuple[float, int, int]]:
        if i == len(gaps):
            return [(0, 0, 1)]
        found = [(table[i + 1][j] + (not gaps[i]), 1, 0)]
        if j < length:
            found.append((table[i][j + 1] + (not gaps[i]), 0, 1))
            if not gaps[i]:
                found.insert(0, (table[i + 1][j + 1] + cost(i, j), 1, 1))
        return found

    for i in reversed(range(len(gaps))):
        for j in reversed(range(length + 1)):
            table[i][j] = min(choice[0] for choice in choices(i, j))
    pairs: list[Pair] = []
    i = j = 0
    while i < len(gaps) or j < length:
        _, down, right = min(choices(i, j), key=lambda choice: round(choice[0], 6))
        if down or not (i < len(gaps) and gaps[i]):
            pairs.append((i if down else None, j if right else None))
        i, j = i + down, j + right
    return pairs
