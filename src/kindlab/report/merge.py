"""Joins shards into cells and cells into a matrix, or says what is lacking.

Whatever could make the result smaller and greener than the truth is an error. Only a canary may be
incomplete, since it cannot make a report pass or fail.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.report.model import Report, version_labels
from kindlab.text.plain import some_of

Part = tuple[str, Report]  # with the file that it came from

_MUST_AGREE = ("kindlab", "pace", "helm", "kind", "kubectl", "kubernetes")
_RERUN = "Run it again, and merge once more."
_SAME_COMMAND = "Run every shard with the same command and version, apart from --shard."


def merge(
    parts: Sequence[Part], names: Sequence[str] = (), count: int | None = None
) -> list[Report]:
    """`names` must be among the cells, and `count` is how many there are besides canaries."""
    kinds = {part.controls: source for source, part in parts}
    if len(kinds) > 1:
        raise UsageError(
            f"{kinds[True]} has the verdicts of controls, and {kinds[False]} those of claims.",
            "Merge each kind by itself.",
        )
    by_label = defaultdict(list)
    for source, part in parts:
        if (part.interrupted or part.not_run) and not part.canary:
            stopped = "was interrupted" if part.interrupted else "stopped early"
            raise EnvironmentFailure(
                f"The run of {source} {stopped}, with {len(part.not_run)} not run.", _RERUN
            )
        by_label[part.label].append((source, part))
    cells = [_cell(label, of_cell) for label, of_cell in by_label.items()]
    cells.sort(key=lambda cell: (cell.canary, cell.label))
    _check_expected(cells, names, count)
    return cells


def _check_expected(cells: list[Report], names: Sequence[str], count: int | None) -> None:
    labels = [cell.label for cell in cells]
    found = f"Found: {'; '.join(labels)}."
    if missing := [name for name in names if " ".join(name.split()) not in labels]:
        raise EnvironmentFailure(f"No report is of the cell {'; '.join(missing)}.", found)
    counting = sum(not cell.canary for cell in cells)
    if count is not None and counting != count:
        kind = EnvironmentFailure if counting < count else UsageError
        raise kind(f"--cells is {count}, but there are {counting} besides canaries.", found)
    if not counting:
        raise EnvironmentFailure("There are only canaries, whose verdicts do not count.", found)


def _cell(label: str, parts: list[Part]) -> Report:
    first_source, first = parts[0]
    for source, part in parts[1:]:
        if not (first.shard and part.shard):
            raise UsageError(
                f"{first_source} and {source} are both of the cell {label}.",
                "Leave one out, or name the runs apart with `kindlab run --cell NAME`.",
            )
    if not first.shard:
        return first
    _check_shards(label, parts)
    shards = [part for _, part in parts]
    results = {result.id: result for part in shards for result in part.claims}
    # Collection order follows the command line, and so may differ; that of the first part stands.
    selection = first.shard.selection or list(results)
    not_run = [claim_id for claim_id in selection if claim_id not in results]
    if not_run and not first.canary:
        raise EnvironmentFailure(f"No shard of {label} ran {', '.join(not_run)}.", _SAME_COMMAND)
    return replace(
        first,
        environment=_environment(parts),
        started=min(part.started for part in shards),
        seconds=max(part.seconds for part in shards),
        interrupted=any(part.interrupted for part in shards),
        claims=[results[id_] for id_ in dict.fromkeys([*selection, *results]) if id_ in results],
        not_run=not_run,
        troubles=[trouble for part in shards for trouble in part.troubles],
        no_longer_known=[entry for part in shards for entry in part.no_longer_known],
        cell=label,
        shard=None,
    )


def _check_shards(label: str, parts: list[Part]) -> None:
    first_source, first = parts[0]
    sources: dict[int, str] = {}
    for source, part in parts:
        assert part.shard
        for what, value in _terms(part).items():
            if value != _terms(first)[what]:
                raise UsageError(f"{first_source} and {source} differ in {what}.", _SAME_COMMAND)
        if (index := part.shard.index) in sources:
            raise UsageError(
                f"{sources[index]} and {source} are both shard {index} of {label}.",
                "Leave one out.",
            )
        sources[index] = source
    assert first.shard
    count = first.shard.count
    missing = [f"{index}/{count}" for index in range(1, count + 1) if index not in sources]
    if missing and not first.canary:
        raise EnvironmentFailure(f"Shard {some_of(missing)} of {label} is missing.", _RERUN)
    ids = Counter(result.id for _, part in parts for result in part.claims)
    if twice := [claim_id for claim_id, times in ids.items() if times > 1]:
        raise UsageError(f"Two shards of {label} both ran {twice[0]}.", _SAME_COMMAND)


def _terms(part: Report) -> dict[str, object]:
    assert part.shard
    return {
        "the number of shards": part.shard.count,
        "the claims selected": sorted(part.shard.selection),
        "what --changed left out": sorted(part.left_out),
        "--canary": part.canary,
        "--strict": part.strict,
        "--allow-blocked": part.allow_blocked,
    }


def _environment(parts: list[Part]) -> dict[str, Any]:
    """Each shard reports only the tools that its own claims used."""
    joined: dict[str, Any] = {}
    sources = {}
    for source, part in parts:
        for key, value in part.environment.items():
            if not joined.get(key):
                joined[key], sources[key] = value, source
            elif value and value != joined[key] and key in {*_MUST_AGREE, *version_labels(joined)}:
                raise UsageError(
                    f"{sources[key]} has {key} {joined[key]}, but {source} has {value}.",
                    _SAME_COMMAND,
                )
    changes = {str(c): c for _, part in parts for c in part.environment["substitutions"]}
    return joined | {"substitutions": list(changes.values())}
