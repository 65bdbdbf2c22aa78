"""Looks for a cause outside the lesson, before an outcome is held against it or for it."""

import inspect
import math
import re
import time
from contextlib import suppress

import pytest

from kindlab.cluster import conflicts, outside, shortages, stand_ins
from kindlab.cluster.health import WORKERS
from kindlab.cluster.shortages import Shortage
from kindlab.cluster.stand_ins import Failure
from kindlab.drive import internet
from kindlab.errors import EnvironmentFailure
from kindlab.host import machine
from kindlab.plugin.experiment import Experiment
from kindlab.plugin.session import prepared_of
from kindlab.plugin.workspace import traces_of


def machine_trouble(item: pytest.Item, experiment: Experiment, *, has_failed: bool) -> str:
    """Why the outcome says nothing about the lesson, if so."""
    if full := machine.disk_advice(experiment.faults.folder):
        return full
    if gone := [link.name for link in prepared_of(item).tools.glob("*") if not link.exists()]:
        return f"kindlab's {gone[0]} vanished from the cache during the run.\nRun it again."
    try:
        if fault := _fault_during(item, experiment, has_failed):
            return fault
    except EnvironmentFailure as failure:
        return str(failure)
    return _network_trouble(item, experiment) if has_failed else ""


def missing_need(item: pytest.Item, experiment: Experiment) -> str:
    """What this machine or this cluster lacks, or has too much of, that would explain a failure."""
    if not (api := experiment.api):
        return ""
    others, result, prepared = experiment.other_namespaces, experiment.result, prepared_of(item)
    assert prepared.cluster
    commands = [step for step in experiment.evidence.transcript if "command" in step]
    command = commands[-1]["command"] if commands else ""
    said = "".join(step["stdout"] + step["stderr"] for step in commands[-1:])
    if commands and commands[-1]["status"]:
        taken = conflicts.find(api, others, experiment.since, command, said)
        if found := taken or conflicts.webhook(api, prepared.cluster, traces_of(item), said):
            return found
    # Also of an earlier command, whose failure the experiment may have taken for the lesson's.
    complaints = "".join(step["stderr"] for step in commands if step["status"])
    if found := conflicts.lingering(api, experiment.since, complaints):
        return found
    if not ("pods" in experiment.claim.all_needs or shortages.awaits_pods(result.reason or "")):
        return ""
    if lack := shortage(item, experiment):
        return lack.reason
    failure = Failure(result.expected or "", result.seen or result.reason or "", command, said)
    pods = shortages.pods_made(api, others, experiment.since) if prepared.aliases else []
    return stand_ins.to_blame(prepared.aliases, pods, experiment.evidence.footprint.typed, failure)


def shortage(item: pytest.Item, experiment: Experiment) -> Shortage | None:
    assert experiment.api
    pods = shortages.pods_made(experiment.api, experiment.other_namespaces, experiment.since)
    # Reading the source is slow, and seldom called for.
    return shortages.find(pods, "") and shortages.find(
        pods, _all_that_it_says(item, experiment), prepared_of(item).missing_images
    )


def _fault_during(item: pytest.Item, experiment: Experiment, has_failed: bool) -> str:
    if (began := experiment.began) is None:
        return ""
    needs, now = experiment.depends_on, time.monotonic()
    history = experiment.faults.read()
    if "api" in needs and not history.fault_since(began, needs):
        # A pass may rest on a refusal or on a standstill, which a harmed node would explain too.
        evidence = experiment.evidence
        has_refusal = any(step.get("status") for step in evidence.transcript)
        is_thorough = has_failed or ("pods" in needs and (has_refusal or evidence.has_held))
        has_workers = (
            WORKERS in needs and (cluster := prepared_of(item).cluster) and cluster.workers
        )
        probes = {"api": True, "node": is_thorough, "workers": has_workers}
        history = experiment.faults.up_to_date(*(name for name in probes if probes[name]))
    if fault := history.fault_since(began, needs):
        return fault.reason
    if has_failed and "api" in needs:
        spans = [(began, now)] if experiment.stale_spans is None else experiment.stale_spans
        if slow := max((history.slowness_behind(*span) for span in spans), default=0):
            return (
                f"The cluster was too slow to judge by, for {math.ceil(slow)} s.\n"
                "Run it again on a quieter machine, or with fewer jobs, such as -j 1."
            )
    return ""


def _network_trouble(item: pytest.Item, experiment: Experiment) -> str:
    needs = experiment.claim.all_needs
    if "internet" not in needs:
        return ""
    if fault := internet.fault_in(experiment.evidence):
        return fault
    outages = outside.unreachable(needs, prepared_of(item).known_url)
    return " ".join(["The network failed.", *outages.values()]) if outages else ""


def _all_that_it_says(item: pytest.Item, experiment: Experiment) -> str:
    """The claim's statement, and its test with the constants that it names."""
    said = [experiment.claim.statement]
    with suppress(AttributeError, OSError):
        test = inspect.unwrap(item.function)  # type: ignore[attr-defined]
        said.append(source := inspect.getsource(test))
        named = (test.__globals__.get(word) for word in set(re.findall(r"\w+", source)))
        said += [repr(value) for value in named if isinstance(value, str | set | tuple | list)]
    return "\n".join(said)
