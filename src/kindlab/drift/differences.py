"""How a live object differs from its declaration.

A live object is full of fields that nobody declared: defaults, injected sidecars, controllers'
notes. So declared fields are always compared, and any other only if kubectl wrote it.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from kindlab.drift import spelling
from kindlab.drift.owners import Manager, Owners

HIDDEN = "(hidden)"
_WIDTH = 100
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_BOOKKEEPING = {
    _LAST_APPLIED,
    "app.kubernetes.io/managed-by",  # Helm overwrites it, whatever the chart says
    "deployment.kubernetes.io/revision",
    "kubectl.kubernetes.io/restartedAt",
    "meta.helm.sh/release-name",
    "meta.helm.sh/release-namespace",
}
_LIST_KEYS = ("mountPath", "devicePath", "name", "containerPort", "port", "ip", "topologyKey")
# The server credits its defaults to whoever made the object, or the list item around them.
_MAKERS = {"kubectl-create", "kubectl-expose", "kubectl-run"}
_ITEM_DEFAULTS = [("protocol", "TCP"), ("apiVersion", "v1")]


@dataclass(frozen=True)
class Difference:
    change: Literal["changed", "removed", "added"]
    path: str
    declared: Any
    live: Any
    by: list[str]
    # Why it is not drift: an autoscaler set it, or the server stored Helm's own write that way.
    excuse: Literal["autoscaler", "server"] | None = None

    def __str__(self) -> str:
        by = f" (by {', '.join(self.by)})" if self.by else ""
        declared, live = _excerpts(_spelled(self.declared), _spelled(self.live))
        return f"{self.path}: declared {declared}, live {live}{by}"


@dataclass(frozen=True)
class _Place:
    keys: tuple[str, ...]
    path: str
    owners: Owners
    applied: Any  # what the last `kubectl apply` had here

    def field(self, key: str) -> "_Place":
        step = f".{key}" if re.fullmatch(r"[\w-]+", key) else f"[{json.dumps(key)}]"
        applied = self.applied.get(key) if isinstance(self.applied, dict) else None
        path = (self.path + step).removeprefix(".")
        return _Place((*self.keys, key), path, self.owners.field(key), applied)

    def item(self, key: str | None, index: int, item: Mapping[str, Any]) -> "_Place":
        items = self.applied if isinstance(self.applied, list) else []
        applied = _with(items, key, item.get(key)) if key else next(iter(items[index:]), None)
        step = f"[{key}={item.get(key)}]" if key else f"[{index}]"
        return _Place(self.keys, self.path + step, self.owners.item(item), applied)


def differences(
    declared: Mapping[str, Any], live: Mapping[str, Any], deployed_at: str = ""
) -> list[Difference]:
    """`deployed_at` is when Helm finished applying this declaration, if it did."""
    owners = Owners.of(live)
    comparison = _Comparison(
        spelling.is_secret(declared),
        [who for who in owners.managers if who.is_helm and "" < who.time <= deployed_at],
        live["metadata"].get("generation") == 1,
    )
    typed = {**live, "apiVersion": declared["apiVersion"], "kind": declared["kind"]}
    top = _Place((), "", owners, _last_applied(live))
    return list(comparison.of(spelling.comparable(declared), spelling.comparable(typed), top))


@dataclass(frozen=True)
class _Comparison:
    is_secret: bool
    deployers: list[Manager]  # Helm, unless it has written again since, as a killed upgrade does
    has_first_spec: bool

    def of(self, declared: Any, live: Any, at: _Place) -> Iterator[Difference]:
        if at.keys and at.keys[-1] in _BOOKKEEPING and at.keys[-2:-1] != ("matchLabels",):
            return
        if at.keys and spelling.is_unset(at.keys, declared):
            yield from self._undeclared(live, at)
        elif isinstance(declared, dict) and isinstance(live, dict | None):
            for key in {**declared, **(live or {})}:
                yield from self.of(declared.get(key), (live or {}).get(key), at.field(key))
        elif _holds_mappings(declared) and _holds_mappings(live or []):
            yield from self._lists(declared, live or [], at)
        elif not spelling.is_same(at.keys, declared, live):
            yield self._difference(declared, live, at)

    def _lists(self, declared: list[Any], live: list[Any], at: _Place) -> Iterator[Difference]:
        if key := _list_key(declared):
            for index, item in enumerate(declared):
                if match := _with(live, key, item[key]):
                    yield from self.of(item, match, at.item(key, index, match))
                else:
                    yield self._difference(item, None, at.item(key, index, item))
            for index, item in enumerate(live):
                if not _with(declared, key, item.get(key)):
                    yield from self._added(item, at.item(key, index, item))
        elif len(declared) == len(live):
            for index, (item, match) in enumerate(zip(declared, live, strict=True)):
                yield from self.of(item, match, at.item(None, index, match))
        else:
            yield self._difference(declared, live or None, at)

    def _undeclared(self, live: Any, at: _Place) -> Iterator[Difference]:
        if not any(who.is_kubectl for who in at.owners.managers):
            return
        if isinstance(live, dict):
            for key, value in live.items():
                yield from self.of(None, value, at.field(key))
        elif _holds_mappings(live) and (list_key := _list_key(live)):
            for index, item in enumerate(live):
                yield from self._added(item, at.item(list_key, index, item))
        elif live not in (None, "", []) and (at.keys[-1], live) not in _ITEM_DEFAULTS:
            yield from self._added(live, at)

    def _added(self, live: Any, at: _Place) -> Iterator[Difference]:
        def meant_it(who: Manager) -> bool:
            if spelling.TEXT_MAPS.intersection(at.keys):
                return True
            if who.name == "kubectl-client-side-apply":
                return at.applied is not None
            return who.name not in _MAKERS

        if hands := [who.name for who in at.owners.managers if who.is_kubectl and meant_it(who)]:
            yield Difference("added", at.path, None, self._shown(live), sorted(set(hands)))

    def _difference(self, declared: Any, live: Any, at: _Place) -> Difference:
        shown = self._shown(declared), self._shown(live)
        if live is None:
            # A removal leaves no owner behind. But a spec that was never edited never had it.
            never_stored = self.has_first_spec and self.deployers and at.keys[0] == "spec"
            return Difference("removed", at.path, *shown, [], "server" if never_stored else None)
        managers, writers = at.owners.managers, at.owners.of_the_whole
        by = sorted({who.name for who in managers})
        if writers and all(who.is_autoscaler for who in managers):
            return Difference("changed", at.path, *shown, by, "autoscaler")
        as_helm_sent_it = writers and all(who in self.deployers for who in managers)
        return Difference("changed", at.path, *shown, by, "server" if as_helm_sent_it else None)

    def _shown(self, value: Any) -> Any:
        return HIDDEN if self.is_secret and value is not None else value


def _holds_mappings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _list_key(items: list[Any]) -> str | None:
    """The field that tells these items apart."""
    for key in _LIST_KEYS:
        values = {item[key] for item in items if isinstance(item.get(key), str | int) and item[key]}
        if len(values) == len(items):
            return key
    return None


def _with(items: list[Any], key: str, value: Any) -> Any:
    return next((item for item in items if isinstance(item, dict) and item.get(key) == value), None)


def _last_applied(live: Mapping[str, Any]) -> Any:
    with suppress(ValueError, KeyError):
        return json.loads(live["metadata"]["annotations"][_LAST_APPLIED])
    return None


def _spelled(value: Any) -> str:
    if value is None or value is HIDDEN:
        return value or "nothing"
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _excerpts(*texts: str) -> list[str]:
    """Long values are shown from just before where they part."""
    is_long = max(map(len, texts)) > _WIDTH
    shared = len(os.path.commonprefix(texts))  # noqa: RUF071 (these are no paths)
    start = max(shared - 20, 0) if is_long else 0
    end = start + _WIDTH
    return ["..." * (start > 0) + text[start:end] + "..." * (len(text) > end) for text in texts]
