"""Which live item of a list is which declared one, and whether their order matters."""

import re
from collections.abc import Callable
from itertools import combinations, product
from typing import Any

from kindlab.drift.place import Place, label_of

Pairs = dict[int, int]  # from the index of a declared item to that of the live one


def paired(
    declared: list[Any], live: list[Any], at: Place, distance: Callable[[int, int], int]
) -> Pairs:
    """`distance` counts the differences between a declared item and a live one."""
    pairs: Pairs = {}

    def pair(fits: Callable[[int, int], bool]) -> None:
        left = [i for i in range(len(declared)) if i not in pairs]
        right = set(range(len(live))) - set(pairs.values())
        for i, j in sorted(product(left, right), key=lambda both: (abs(both[0] - both[1]), both)):
            if i not in pairs and j in right and fits(i, j):
                pairs[i] = j
                right.remove(j)

    names = at.definition.list_keys or list(filter(None, [label_of(declared)]))
    wanted, held = ([identity(item, names, at) for item in items] for items in (declared, live))
    pair(lambda i, j: wanted[i] == held[j] and distance(i, j) == 0)
    pair(lambda i, j: bool(names) and wanted[i] == held[j])
    if at.definition.is_atomic_list:
        pair(lambda i, j: distance(i, j) <= 1)
        pair(lambda i, j: i == j)
    elif names:  # an edit to the very field that identifies an item
        pair(lambda i, j: i == j and distance(i, j) == 1)
    return pairs


def identity(item: Any, names: list[str], at: Place) -> Any:
    if not isinstance(item, dict):
        return item
    fields = at.definition.of_item()
    return [item.get(name) or fields.of_field(name).keywords.get("default") for name in names]


def is_out_of_order(declared: list[Any], pairs: Pairs, at: Place) -> bool:
    swapped = [
        (declared[first], declared[second])
        for first, second in combinations(sorted(pairs), 2)
        if pairs[first] > pairs[second]
    ]
    # The OpenAPI calls these two lists maps, and only its prose says that their order matters.
    if at.keys[-1] == "env" and at.definition.list_keys:
        return any(_depends(one, other) or _depends(other, one) for one, other in swapped)
    return bool(swapped) and (at.definition.is_atomic_list or at.keys[-1] == "initContainers")


def _depends(variable: dict[str, Any], other: dict[str, Any]) -> bool:
    """$(NAME) is expanded only after NAME is set, and of two with one name the last counts."""
    referred = re.findall(r"\$\$|\$\(([^)]*)\)", str(variable.get("value")))
    return other.get("name") in [variable.get("name"), *referred]
