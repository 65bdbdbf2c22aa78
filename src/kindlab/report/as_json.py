"""report.json: from cells to its content, and back from content that may be anything."""

import re
import types
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import MISSING, asdict, fields, is_dataclass
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

from kindlab.claims.verdict import Verdict
from kindlab.lessons.text import FINGERPRINT
from kindlab.report.model import FORMAT, Report, Result, counted, worst
from kindlab.text.plain import json_text

_EVIDENCE: dict[str, Any] = {"transcript": [], "figures": [], "timelines": [], "diagnostics": {}}
_EVIDENCE |= {"demo": []}
_SUBSTITUTION = {"what": str, "pinned": str, "used": str, "why": str}
_COMMAND = {"command": str, "stdin": str, "status": int, "stdout": str, "stderr": str}
_STEP = {"line": int, "command": str, "status": str, "reason": str | None, "diff": str | None}
_PASSAGE = {"file": str, "line": int, "fingerprint": str, "text": str | None}
_ERRATUM = {"correction": str, "scope": str | None, "wording": str | None}
_LESSON = {"versions": dict[str, str] | None, "preface": str | None}
_TIMELINE = {"title": str, "bounds": dict[str, int]}
_STATE = {"seconds": float, "desired": int, "available": int}
_REPLICA_SET = {"name": str, "image": str, "desired": int, "available": int}
_KINDS = {str: "text", bool: "true or false", list: "a list", dict: "an object"}
_MOST_SHARDS = 9999  # as --shard allows
_hints = cache(get_type_hints)


class Malformed(ValueError):
    """Says where in the document, and what should be there."""


def render(cells: Sequence[Report]) -> str:
    return json_text(of(cells)) + "\n"


def of(cells: Sequence[Report]) -> dict[str, Any]:
    if len(cells) == 1:
        return {"format": FORMAT, **_of_cell(cells[0])}
    results: dict[str, list[Result]] = defaultdict(list)
    for cell in counted(cells):
        for result in cell.claims:
            results[result.id].append(result)
    return {
        "format": FORMAT,
        "environment": _shared_environment(counted(cells)),
        "started": min(cell.started for cell in cells),
        "seconds": max(cell.seconds for cell in cells),
        "controls": cells[0].controls,
        "interrupted": any(cell.interrupted for cell in counted(cells)),
        # The evidence stands once, in the cells.
        "claims": [vars(worst(found)) | _EVIDENCE for found in results.values()],
        "not_run": list(dict.fromkeys(id_ for cell in counted(cells) for id_ in cell.not_run)),
        "troubles": [trouble for cell in counted(cells) for trouble in cell.troubles],
        "changed": next((asdict(cell.changed) for cell in cells if cell.changed), None),
        "cells": [_of_cell(cell) for cell in cells],
    }


def cells_in(document: dict[str, Any]) -> list[Report]:
    if "cells" not in document:
        return [_cell(document, "")]
    if not (found := _typed(list[Any], document["cells"], "cells")):
        raise Malformed("cells is empty")
    cells = [_cell(cell, f"cells[{number}]") for number, cell in enumerate(found)]
    _refuse_repeats([cell.label for cell in cells], "the cell")
    return cells


def _of_cell(cell: Report) -> dict[str, Any]:
    parts = {name: (it := getattr(cell, name)) and asdict(it) for name in ("shard", "changed")}
    return {**vars(cell), **parts, "cell": cell.label, "claims": [*map(vars, cell.claims)]}


def _shared_environment(cells: Sequence[Report]) -> dict[str, Any]:
    environments = [cell.environment for cell in cells]
    shared = {
        key: value
        for environment in environments[:1]
        for key, value in environment.items()
        if all(other.get(key) == value for other in environments)
    }
    changes = {str(c): c for environment in environments for c in environment["substitutions"]}
    return shared | {"substitutions": list(changes.values())}


def _cell(value: Any, where: str) -> Report:
    cell: Report = _typed(Report, value, where)
    where = f"{where}." if where else ""
    if "claims" not in value:
        raise Malformed(f"{where}claims is missing")
    changes = cell.environment.setdefault("substitutions", [])
    for change in _typed(list[dict[str, Any]], changes, f"{where}environment.substitutions"):
        _require(change, _SUBSTITUTION, f"{where}environment.substitutions[]")
    if cell.shard and not 1 <= cell.shard.index <= cell.shard.count <= _MOST_SHARDS:
        raise Malformed(
            f"{where}shard.index must be from 1 to its count, of at most {_MOST_SHARDS}"
        )
    for entry in cell.no_longer_known:
        _require(entry, {"page": str, "command": str}, f"{where}no_longer_known[]")
    for number, result in enumerate(cell.claims):
        place = f"{where}claims[{number}]"
        if result.verdict not in list(Verdict):
            raise Malformed(f"{place}.verdict must be one of {', '.join(Verdict)}")
        for step in result.transcript:
            _require(step, {"note": str} if "note" in step else _COMMAND, f"{place}.transcript[]")
        for step in result.steps:
            _require(step, _STEP | {"output_line": int | None}, f"{place}.steps[]")
        for step in result.demo:
            shown = {"output": str} if "output" in step else {}
            _require(step, {"command": str, "stdin": str} | shown, f"{place}.demo[]")
        for passage in result.passages:
            _require(passage, _PASSAGE, f"{place}.passages[]")
            if not re.fullmatch(FINGERPRINT, passage["fingerprint"]):
                raise Malformed(f"{place}.passages[].fingerprint is no fingerprint")
        for erratum in result.errata:
            _require(erratum, _ERRATUM, f"{place}.errata[]")
        _require(result.lesson, _LESSON, f"{place}.lesson")
        for figure in result.figures:
            _require(figure, {"name": str}, f"{place}.figures[]")
        for timeline in result.timelines:
            _require_timeline(timeline, f"{place}.timelines[]")
    _refuse_repeats([result.id for result in cell.claims], "the claim")
    return cell


def _require_timeline(timeline: dict[str, Any], where: str) -> None:
    def listed(value: dict[str, Any], key: str, keys: dict[str, Any]) -> Any:
        for item in _typed(list[dict[str, Any]], value.get(key), f"{where}.{key}"):
            _require(item, keys, f"{where}.{key}[]")
        return value[key]

    _require(timeline, _TIMELINE, where)
    _require(timeline["bounds"], {"max_pods": int, "min_available": int}, f"{where}.bounds")
    listed(timeline, "pod_states", {"seconds": float, "pods": int})
    for state in listed(timeline, "states", _STATE):
        listed(state, "replica_sets", _REPLICA_SET)


def _refuse_repeats(names: list[str], kind: str) -> None:
    for name, times in Counter(names).items():
        if times > 1:
            raise Malformed(f"it has {kind} {name} {times} times")


def _require(value: dict[str, Any], keys: dict[str, Any], where: str) -> None:
    for key, kind in keys.items():
        _typed(kind, value.get(key), f"{where}.{key}")


def _typed(kind: Any, value: Any, where: str) -> Any:
    """The value as an instance of an annotation from the model. Unknown keys are dropped."""
    origin, arguments = get_origin(kind) or kind, get_args(kind)
    if kind is Any:
        return value
    if origin is types.UnionType:
        return None if value is None else _typed(arguments[0], value, where)
    if is_dataclass(kind):
        return _instance(kind, _typed(dict[str, Any], value, where), f"{where}." if where else "")
    is_right = type(value) is origin
    if kind in (int, float):
        is_right = type(value) in {int, kind} and abs(value) < 1e15  # which NaN is not
    if not is_right:
        raise Malformed(f"{where} must be {_KINDS.get(origin, 'a number')}")
    if origin is list:
        return [_typed(arguments[0], item, f"{where}[{i}]") for i, item in enumerate(value)]
    if origin is dict:
        return {key: _typed(arguments[1], item, f"{where}.{key}") for key, item in value.items()}
    return value


def _instance(kind: Any, value: dict[str, Any], prefix: str) -> Any:
    given = {}
    for member in fields(kind):
        if member.name in value:
            hint = _hints(kind)[member.name]
            given[member.name] = _typed(hint, value[member.name], prefix + member.name)
        elif member.default is MISSING and member.default_factory is MISSING:
            raise Malformed(f"{prefix}{member.name} is missing")
    return kind(**given)
