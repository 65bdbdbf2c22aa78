"""`kindlab follow`."""

import math
import re
from dataclasses import asdict
from typing import Annotated

import typer

from kindlab.cli.common import say
from kindlab.cli.user_cluster import Context, Kubeconfig, connecting, namespace_option
from kindlab.drive import following
from kindlab.drive.api import Api, ApiRefusal
from kindlab.drive.following import Notice, Patience, Report, Summary
from kindlab.drive.objects import Fields, names
from kindlab.drive.rollout_problems import Problem
from kindlab.drive.rollout_states import State
from kindlab.errors import UsageError, suggest
from kindlab.text.plain import json_text, shortened

_NOTICES = {
    "waiting": "No rollout of {name} is under way. Waiting for one.",
    "paused": "{name} is paused. Waiting until it is resumed.",
    "settling": "The new pods are available. Watching for {seconds:g} s whether they stay up.",
    "gap": "A watch expired, so some changes may be missing here. Following on.",
}
_OUTCOMES = {
    "complete": "{} has rolled out.",
    "unhealthy": "{} has rolled out, but not all of its pods are up and staying up.",
    "stalled": "{} has exceeded its progress deadline. Kubernetes will not roll it back.",
    "timeout": "The time ran out before {} had rolled out.",
    "deleted": "{} was deleted.",
}
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600}
_LONGEST_PROBLEM = 600  # a probe's whole output may be in it


def follow(
    deployment: Annotated[str, typer.Argument(metavar="DEPLOYMENT")],
    namespace: Annotated[str | None, namespace_option("the context's")] = None,
    timeout: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Give up after 90, 90s or 5m. Default: never."),
    ] = None,
    only_next: Annotated[
        bool,
        typer.Option("--next", help="Wait for a new rollout, though the last one is complete."),
    ] = False,
    settle: Annotated[
        str | None,
        typer.Option(
            metavar="TIME", help="How long the new pods must stay up. Default: 10s to 1m."
        ),
    ] = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")] = False,
) -> None:
    """Trace a rollout as it happens. It changes nothing."""
    name, limit = _name(deployment), _seconds("--timeout", timeout)
    # 0 means never, as it does to kubectl.
    patience = Patience(math.inf if limit == 0 else limit, _seconds("--settle", settle), only_next)
    show = _print_line_of_json if as_json else _Trace(name).show
    with connecting(kubeconfig, context) as connect:
        connection = connect()
        api = connection.reader.within(namespace or connection.namespace)
        try:
            for item in following.follow(api, _find(api, name), patience):
                show(item)
        except ApiRefusal as refusal:
            raise connection.explained(refusal) from None
    raise typer.Exit(0 if isinstance(item, Summary) and item.outcome == "complete" else 1)


class _Trace:
    def __init__(self, name: str) -> None:
        self._name = name
        self._columns: list[str] = []  # the ReplicaSets that have had pods, in that order
        self._previous: str | None = None

    def show(self, item: Report) -> None:
        if isinstance(item, Notice):
            self._notify(item)
        elif isinstance(item, Problem):
            say(f"Problem: {shortened(item.message, _LONGEST_PROBLEM)}", "red")
        elif isinstance(item, Summary):
            self._summarise(item)
        elif (cells := self._cells(item)) != self._previous:
            if self._previous is None:
                say("For each ReplicaSet: image=desired/ready/available", "dim")
            self._previous = cells
            say(f"t={item.seconds:5.1f} s : {cells}")

    def _notify(self, notice: Notice) -> None:
        if notice.event == "waiting" and notice.rolled_out:
            say(f"{self._name} has already rolled out: revision {notice.rolled_out} is complete.")
        say(_NOTICES[notice.event].format(name=self._name, seconds=notice.seconds), "yellow")
        if notice.event == "waiting" and notice.seconds < math.inf:
            say(f"If none begins within {notice.seconds:g} s, this ends.", "dim")

    def _cells(self, state: State) -> str:
        found = {each.name: each for each in state.replica_sets}
        self._columns += [n for n in found if n not in self._columns and found[n].desired]
        shown = [found[name] for name in self._columns if name in found]
        images = [_short(each.image) for each in shown]
        cells = [
            (image if images.count(image) == 1 else f"{image}#{each.revision}")
            + f"={each.desired}/{each.ready}/{each.available}"
            for image, each in zip(images, shown, strict=True)
        ]
        return " ".join(cells) or "no pods"

    def _summarise(self, summary: Summary) -> None:
        style = "green" if summary.outcome == "complete" else "red"
        say(_OUTCOMES[summary.outcome].format(self._name), style)
        label = "Note" if summary.outcome == "complete" else "Cause"
        for problem in summary.problems:
            say(f"{label}: {shortened(problem.message, _LONGEST_PROBLEM)}")
        if not summary.pods_seen:
            say("Its pods cannot be watched here, so a crash or its cause would not show.", "dim")
        if summary.most_pods is None and summary.outcome == "complete":
            say("No rollout began. To wait for the next one, pass --next.", "dim")
        if summary.most_pods is not None:
            scope = ", in the part that was seen" if summary.partial else ""
            say(
                f"Most pods: {summary.most_pods}, not counting terminating ones. "
                f"Fewest available: {summary.fewest_available}{scope}."
            )


def _print_line_of_json(item: Report) -> None:
    fields = asdict(item)
    if isinstance(item, State):
        fields = {"event": "state", **fields, "desired": item.desired, "available": item.available}
    elif isinstance(item, Summary):
        fields = {"event": "summary", **fields}
    elif isinstance(item, Problem):
        fields = {"event": "problem", **fields}
    else:
        fields = {"event": item.event}
    print(json_text(fields, indent=None), flush=True)


def _short(images: str) -> str:
    """Without registries, and with no more of a digest than tells two apart."""
    return re.sub(r"[^,]*/|(?<=@sha256:[0-9a-f]{12})[0-9a-f]+", "", images)


def _name(typed: str) -> str:
    match = re.fullmatch(r"(?:deploy(?:ments?)?(?:\.apps)?/)?([a-z0-9][a-z0-9.-]{0,252})", typed)
    if not match:
        fix = "Give NAME or deployment/NAME."
        if re.fullmatch(r"(statefulsets?|sts|daemonsets?|ds)(\.apps)?/[a-z0-9.-]+", typed):
            fix = f"follow traces only Deployments. Try: kubectl rollout status {typed}"
        raise UsageError(f"{typed!r} names no Deployment.", fix)
    return match[1]


def _seconds(flag: str, typed: str | None) -> float | None:
    if typed is None:
        return None
    if not (match := re.fullmatch(r"([0-9]{1,5}(?:\.[0-9]+)?)([smh]?)", typed)):
        raise UsageError(f"{flag} cannot be {typed!r}.", "Give a time such as 90, 90s or 5m.")
    return float(match[1]) * _UNITS[match[2]]


def _find(api: Api, name: str) -> Fields:
    if found := api.find("deployments", name):
        return found
    others = names(api.all("deployments", metadata_only=True))
    raise UsageError(
        f"There is no Deployment {name} in the namespace {api.namespace}.",
        suggest(name, others) if others else "Name its namespace with -n.",
    )
