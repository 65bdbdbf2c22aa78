"""Puts this cluster's names and addresses into a command, where the page has its author's."""

import re
from contextlib import suppress

from kindlab.drive.failures import Absent
from kindlab.pages.match.volatile import NAMES, Context, rows_of
from kindlab.pages.plan import addresses, obstacles
from kindlab.pages.plan.arguments import Arguments
from kindlab.pages.plan.model import Page, Step
from kindlab.pages.read import programs
from kindlab.pages.read.session import looks_like_an_error
from kindlab.pages.run import belongings
from kindlab.pages.run.outcome import Outcome
from kindlab.pages.run.pacing import Pacer

_BOUND = {*NAMES, "address", "port", "uid", "node"}
_OF_NO_MEANING = {"name", "the", "your", "any", "one"}


class Unresolved(Exception):
    def __init__(self, reason: str, *, finds_nothing: bool = False) -> None:
        super().__init__(reason)
        self.finds_nothing = finds_nothing


class Filler:
    def __init__(self, pacer: Pacer, nodes: list[str], allowed: list[str], typed: str) -> None:
        self._pacer, self._nodes, self._allowed, self._given = pacer, nodes, allowed, typed
        self._bound: dict[str, str] = {}

    def learn(self, outcome: Outcome) -> None:
        for kind, theirs, ours in outcome.comparison.volatile_parts if outcome.comparison else ():
            if kind in _BOUND:
                self._bound[theirs] = ours

    def filled(self, step: Step, page: Page) -> str:
        changes = {theirs: ours for theirs, ours in self._bound.items() if theirs in step.command}
        changes.pop(step.command.split()[0], None)  # minikube is a node, and a program
        placeholders = obstacles.placeholders(step.effects)
        for tool in step.effects.tools:
            changes |= dict.fromkeys(set(tool.values("--namespace")) & set(placeholders), "default")
            for name in tool.names:
                if any(found in name for found in placeholders):
                    changes[name] = self._chosen(name, placeholders, tool)
                elif tool.kind in {"pod", "replicaset", "job"} and re.search(r"-\w{5,10}$", name):
                    changes |= self._generated(name, changes, tool, step)
        self._check_addresses(step, changes)
        changes |= {address: _local(address, step) for address in page.addresses}
        if not changes:
            return step.command
        words = "|".join(map(re.escape, sorted(changes, key=len, reverse=True)))
        return re.sub(
            rf"(?<![\w.-])(?:{words})(?![\w-]|\.\d)", lambda it: changes[it[0]], step.command
        )

    def _chosen(self, name: str, placeholders: list[str], tool: Arguments) -> str:
        """Only if any reader would pick the same, or one of its replicas."""
        pattern = re.escape(name)
        for found in placeholders:
            pattern = pattern.replace(re.escape(found), ".+")
        owners = {
            each: owner
            for each, owner in self._owners(tool.kind).items()
            if re.fullmatch(pattern, each)
        }
        words = set(re.findall(r"[a-z]{3,}", name.lower())) - _OF_NO_MEANING - {tool.kind}
        owners = {each: it for each, it in owners.items() if words & set(each.split("-"))} or owners
        if len(set(owners.values())) != 1:
            many = "several" if owners else "none"
            reason = f"Nothing tells what {name} stands for: the page has {many} that fit."
            raise Unresolved(reason, finds_nothing=not owners)
        return min(owners)

    def _generated(
        self, name: str, changes: dict[str, str], tool: Arguments, step: Step
    ) -> dict[str, str]:
        living = self._owners(tool.kind)
        is_about_its_end = name in changes and (
            step.may_fail or looks_like_an_error(step.shown_text)
        )
        if changes.get(name, name) in living or is_about_its_end or tool.verb == "run":
            return {}
        rows = rows_of(sorted(living), Context())
        alike = [
            row.text for row in rows if row.words[0].parts and row.words[0].pattern.fullmatch(name)
        ]
        if alike:
            self._bound[name] = min(alike, key=lambda each: each in self._bound.values())
        return {name: self._bound[name]} if alike else {}

    def _owners(self, kind: str) -> dict[str, str]:
        if kind == "node":
            return {node: node for node in self._nodes}
        if kind == "release":
            labels = (each.metadata.get("labels", {}) for each in self._pacer.own("secrets"))
            return {it["name"]: it["name"] for it in labels if it.get("owner") == "helm"}
        with suppress(Absent):
            found = (each.metadata for each in self._pacer.own(kind))
            return {each.name: each.get("generateName", each.name) for each in found}
        return {}

    def _check_addresses(self, step: Step, changes: dict[str, str]) -> None:
        if (
            programs.CLIENTS.isdisjoint(re.findall(r"\w+", step.command))
            or step.effects.script.heredocs
        ):
            return
        for address in addresses.IP.findall(step.command):
            is_known = address in changes or address in self._allowed or address in self._given
            if addresses.is_private(address) and not (
                is_known or address.startswith(("127.", "0."))
            ):
                raise Unresolved(f"{address} is an address of the author's own cluster.")


def _local(address: str, step: Step) -> str:
    place = belongings.place_of(address)
    if "git" in step.effects.programs:
        return f"$(__repository {place})"
    return f"file://{place}" if step.effects.programs & {"curl", "wget"} else place
