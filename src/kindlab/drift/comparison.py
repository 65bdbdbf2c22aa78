"""Compares a live object with its declaration.

A live object is full of fields that nobody declared: defaults, injected sidecars, controllers'
notes. So declared fields are always compared, and any other is judged by who wrote it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from kindlab.drift import lists, spelling
from kindlab.drift.differences import HIDDEN, Change, Difference, Excuse
from kindlab.drift.ignoring import Rule
from kindlab.drift.owners import Manager
from kindlab.drift.place import Item, Place, label_of
from kindlab.drift.schema import Schema

# The server credits its defaults to whoever made the object.
_MAKERS = {"before-first-apply", "kubectl-create", "kubectl-expose", "kubectl-run"}


def differences(
    declared: Mapping[str, Any],
    live: Mapping[str, Any],
    deployed_at: str = "",
    schema: Schema | None = None,
    rules: Sequence[Rule] = (),
) -> list[Difference]:
    """`deployed_at` is when Helm finished applying this declaration, if it did."""
    top = Place.top_of(live, schema or Schema())
    managers = top.owners.managers
    stamp = top.field("metadata").field("annotations").field("meta.helm.sh/release-name")
    installers = [who for who in stamp.owners.managers if not who.is_person]
    comparison = _Comparison(
        is_secret=spelling.is_secret(declared),
        deployers=[who for who in managers if who.is_helm and "" < who.time <= deployed_at],
        outsiders=[who for who in managers if who.is_outsider and who not in installers],
        has_first_spec=live["metadata"].get("generation") == 1,
        rules=[rule for rule in rules if rule.is_about(declared)],
    )
    wanted, held = (spelling.comparable(item, declared) for item in (declared, live))
    return list(comparison.of(wanted, held, top))


@dataclass(frozen=True)
class _Comparison:
    is_secret: bool
    deployers: list[Manager]  # Helm, unless it has written again since, as a killed upgrade does
    outsiders: list[Manager]  # without Helm under another name, such as a program that embeds it
    has_first_spec: bool
    rules: list[Rule]

    def of(self, declared: Any, live: Any, at: Place) -> Iterable[Difference]:
        if at.is_bookkeeping:
            return []
        if declared is None:
            return self._added(live, at)
        if live is None:
            return self._removed(declared, at)
        if isinstance(declared, dict) and isinstance(live, dict):
            return self._mappings(declared, live, at.declared())
        if isinstance(declared, list) and isinstance(live, list):
            return self._lists(declared, live, at.declared())
        return [] if spelling.is_same(declared, live, at) else self._changed(declared, live, at)

    def _mappings(self, declared: Any, live: Any, at: Place) -> list[Difference]:
        """One of the two may be None."""
        wanted = declared or {}
        held = spelling.without_derived_limits(wanted, live or {}, at)
        found = [
            difference
            for key in {**wanted, **held}
            if isinstance(held.get(key), dict | list)
            or not spelling.is_identical(wanted.get(key), held.get(key))
            for difference in self.of(wanted.get(key), held.get(key), at.field(key))
        ]
        return found if at.is_text else self._as_one(found, declared, live, at)

    def _lists(self, declared: Any, live: Any, at: Place) -> list[Difference]:
        """One of the two may be None."""
        wanted, held = declared or [], live or []
        label = label_of(wanted or held)

        @cache
        def between(i: int, j: int) -> list[Difference]:
            place = at.item(Item(i, wanted[i], label), held[j])
            found = list(self.of(wanted[i], held[j], place))
            if found and (keys := at.definition.list_keys):
                was, now = (lists.identity(item, keys, at) for item in (wanted[i], held[j]))
                if was != now:  # to the server it is a new item, whose defaults are its author's
                    own = [place.field(key).path for key in keys]
                    return [one for one in found if one.change != "added" or one.path in own]
            return found

        if len(wanted) == len(held) and not any(between(i, i) for i in range(len(held))):
            return []
        if at.definition.is_atomic_list and not all(isinstance(i, dict) for i in wanted + held):
            return self._whole_list(declared, live, at)
        pairs = lists.paired(wanted, held, at, lambda i, j: len(between(i, j)))
        found: list[Difference] = []
        for i, item in enumerate(wanted):
            place = at.item(Item(i, item, label), item)
            found += between(i, pairs[i]) if i in pairs else self._removal(item, place)
        for j, item in enumerate(held):
            if j not in pairs.values():
                found += self._addition(item, at.item(Item(j, item, label), item))
        if lists.is_out_of_order(wanted, pairs, at):
            found.append(self._reordering(wanted, held, label, at))
        return self._as_one(found, declared, live, at)

    def _whole_list(self, declared: Any, live: Any, at: Place) -> list[Difference]:
        if declared is None:
            return list(self._addition(live, at))
        return list(self._changed(declared, live, at) if live else self._removal(declared, at))

    def _as_one(
        self, found: list[Difference], declared: Any, live: Any, at: Place
    ) -> list[Difference]:
        """A value that came or went as a whole is one difference, however much it holds."""
        are_alike = len({(one.change, one.excuse, one.ignored_by) for one in found}) == 1
        if (declared and live) or len(found) < 2 or not are_alike:
            return found
        by = sorted({name for one in found for name in one.by})
        shown = {"declared": self._shown(declared), "live": self._shown(live)}
        return [replace(found[0], path=at.path, by=by, **shown)]

    def _added(self, live: Any, at: Place) -> Iterable[Difference]:
        if live == 0 and at.keys == ["spec", "replicas"] and not at.owners.managers:
            # Scaling to 0 leaves no author, but the default of every built-in kind is 1.
            scaled = self._difference("added", None, live, at, [], None)
            return [scaled] if at.definition.is_built_in else []
        if live is None or not self._outsiders_at(at) or spelling.is_default(live, at):
            return []
        if live and isinstance(live, dict):
            return self._mappings(None, live, at)
        if live and isinstance(live, list):
            return self._lists(None, live, at)
        return self._addition(live, at)

    def _addition(self, live: Any, at: Place) -> Iterator[Difference]:
        def meant_it(who: Manager) -> bool:
            if who.name == "kubectl-client-side-apply":
                return at.is_text or at.applied is not None
            is_never_a_default = at.is_text or isinstance(at.steps[-1], Item)
            return is_never_a_default or who in at.replacers or who.name not in _MAKERS

        authors = [who for who in at.owners.of_the_whole if who in self.outsiders and meant_it(who)]
        if authors:
            counts = any(who.is_person or who in at.replacers for who in authors)
            yield self._difference("added", None, live, at, authors, None if counts else "program")

    def _removed(self, declared: Any, at: Place) -> Iterable[Difference]:
        if declared and isinstance(declared, list):
            return self._lists(declared, None, at)
        is_mapping = isinstance(declared, dict)
        if is_mapping and (inside := self._mappings(declared, None, at)):
            return inside
        is_dropped = spelling.is_dropped({} if is_mapping else declared, at)
        if is_dropped or (is_mapping and self._was_never_stored(at)):
            return []
        return self._removal(declared, at)

    def _removal(self, declared: Any, at: Place) -> Iterator[Difference]:
        # A removal leaves no author behind, except as the owner of an atomic value around it.
        authors = at.owners.managers if at.definition.is_in_atomic else []
        excuse: Excuse | None = None
        if self._was_never_stored(at):
            if not declared:
                return
            authors, excuse = [], "server"
        elif not declared and self._controller_rewrote(at):
            excuse = "program"
        yield self._difference("removed", declared, None, at, authors, excuse)

    def _was_never_stored(self, at: Place) -> bool:
        if at.definition.is_unknown:
            return True
        if self.has_first_spec and self.deployers and at.keys[0] == "spec":
            return True
        if at.definition.is_in_atomic:
            return self._is_as_deployed(at)
        # A server-side apply owns even what was dropped from it, until somebody removes that.
        owners = at.owners.of_the_whole if isinstance(at.steps[-1], Item) else at.owners.managers
        return not at.owners.are_inherited and any(who.applies and who.is_helm for who in owners)

    def _controller_rewrote(self, at: Place) -> bool:
        """One that updates a custom resource from Go types drops its empty values."""
        is_custom = not at.definition.is_built_in and not at.is_text
        return is_custom and any(
            not (who.is_person or who.applies or who.subresource) for who in self.outsiders
        )

    def _changed(self, declared: Any, live: Any, at: Place) -> Iterator[Difference]:
        managers = at.owners.managers
        excuse: Excuse | None = "server" if self._is_as_deployed(at) else None
        if declared is not False and spelling.is_dropped(declared, at):  # the server may choose
            if not self._outsiders_at(at) or spelling.is_default(live, at):
                return
            if at.definition.is_base64 and not any(who.is_person for who in managers):
                excuse = "program"  # a certificate that is left for an injector to fill in
        elif managers and all(who.is_autoscaler for who in managers):
            excuse = "autoscaler"
        yield self._difference("changed", declared, live, at, managers, excuse)

    def _reordering(
        self, declared: list[Any], live: list[Any], label: str | None, at: Place
    ) -> Difference:
        if label:
            declared, live = ([item.get(label) for item in items] for items in (declared, live))
        if not at.definition.is_atomic_list:  # nobody owns the order of a map
            return self._difference("changed", declared, live, at, [], None)
        excuse: Excuse | None = "server" if self._is_as_deployed(at) else None
        return self._difference("changed", declared, live, at, at.owners.managers, excuse)

    def _is_as_deployed(self, at: Place) -> bool:
        is_helms = all(who in self.deployers for who in at.owners.managers)
        return is_helms and bool(at.owners.of_the_whole)

    def _outsiders_at(self, at: Place) -> list[Manager]:
        return [who for who in at.owners.managers if who in self.outsiders]

    def _difference(
        self,
        change: Change,
        declared: Any,
        live: Any,
        at: Place,
        authors: list[Manager],
        excuse: Excuse | None,
    ) -> Difference:
        by = sorted({who.name for who in authors})
        rules = tuple(rule.text for rule in self.rules if rule.covers(at.steps))
        shown = self._shown(declared), self._shown(live)
        return Difference(change, at.path, *shown, by, "ignored" if rules else excuse, rules)

    def _shown(self, value: Any) -> Any:
        return HIDDEN if self.is_secret and value is not None else value
