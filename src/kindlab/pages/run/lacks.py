"""Finds what this machine or this cluster lacks behind a step that went wrong."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from kindlab.claims.verdict import Status
from kindlab.cluster import shortages, stand_ins
from kindlab.cluster.shortages import Shortage
from kindlab.drive.objects import Fields
from kindlab.pages.plan import addresses
from kindlab.pages.plan.model import Step
from kindlab.pages.run.outcome import Outcome

_BUILT_IN_GROUP = (
    r"(?:\w+\.authorization|networking|storage|apiextensions|admissionregistration|scheduling"
    r"|certificates|discovery|node|flowcontrol\.apiserver)\.k8s\.io/"
)
# Each reason, by the error that calls for it.
_BY_ERROR = {
    "The terminal has no {}.": r"^(?:bash: (?=\S+ command not found)|env: \W)([\w.-]+)",
    "Helm has no plugin {} here.": r'unknown command "(diff|secrets|push|unittest)" for "helm"',
    "The cluster has no metrics server.": r"Metrics API not available",
    "The cluster does not know the kind {}. Give the page the need that installs it.": (
        rf'no matches for kind "(\w+)" in version "(?!{_BUILT_IN_GROUP})[\w-]+\.[\w.-]+/'
    ),
    "It needs a chart repository that has not been added here.": (
        r"repo \S+ not found|no repositories (?:found|configured)"
    ),
    "It names the node {} of the author's own cluster.": r'nodes "([^"]+)" not found',
    "It names a context of the author's own kubeconfig.": (
        r'context (?:was not found|"[^"]+" does not exist)|no context exists with'
    ),
}
_DENIED = re.compile(r": (?:Permission denied|Read-only file system|Operation not permitted)")
_UNREACHABLE = re.compile(
    r"(?i)(?:could not|couldn't|can't|unable to|failed to) (?:resolve|connect)|bad address"
    r"|name resolution|no such host|connection refused|unreachable|timed out|SERVFAIL"
)
_OF_THE_CLUSTER = re.compile(
    r"\b(?:get|describe|top) (?:no|nodes?|sc|storageclass(?:es)?|cs|componentstatus\w*|crds?)\b"
    r"|\bkube-system\b|\bcluster-info\b|\bconfig (?:view|get-\w+|current-context)"
    r"|\bapi-(?:resources|versions)"
    r"|\bget (?:ns|namespaces?)\s*(?:$|[-|#])|\s(?:-A|--all-namespaces)\b"
)
_OF_THE_REAL_IMAGE = re.compile(
    r"docker-entrypoint|\[notice\]|Content-Length|<!DOCTYPE|Redis version|AH\d{5}"
)


@dataclass(frozen=True)
class Lacks:
    images: Mapping[str, str]  # that cannot be had, and why
    aliases: Mapping[str, str]
    meant_to_be_missing: Collection[str]

    def image_of(self, step: Step) -> str:
        """One that the step starts."""
        wanted = [name for name in step.images if name not in self.meant_to_be_missing]
        return (
            next((self.images[name] for name in wanted if name in self.images), "")
            if step.effects.changes
            else ""
        )

    def shortage(self, step: Step, pods: list[Fields]) -> Shortage | None:
        living = [pod for pod in pods if "deletionTimestamp" not in pod.metadata]
        return shortages.find(living, step.shown_text, self.meant_to_be_missing)

    def behind(self, outcome: Outcome, pods: list[Fields]) -> str:
        return next(filter(None, self._causes(outcome, pods)), "")

    def _causes(self, outcome: Outcome, pods: list[Fields]) -> Iterator[str]:
        step, said = outcome.step, outcome.printed.text
        effects, (expected, seen) = step.effects, outcome.difference
        for reason, pattern in _BY_ERROR.items():
            if found := re.search(pattern, said, re.MULTILINE):
                yield reason.format(*found.groups())
        if _DENIED.search(said) and not effects.tools:
            yield "It needs root on the reader's machine, which a page never gets."
        if effects.looks_inside and (_UNREACHABLE.search(said) or not said.strip()):
            yield _unreachable(step)
        if "<pending>" in seen and "<pending>" not in expected:
            yield "The cluster has no load balancer to give the Service an address."
        if (
            outcome.status == Status.DIFFERS
            and effects.only_reads
            and _OF_THE_CLUSTER.search(step.command)
        ):
            yield _authors_cluster(outcome)
        is_about_pods = effects.looks_inside or effects.awaits_pods or not effects.changes
        if is_about_pods and effects.uses_cluster:
            related = [pod for pod in pods if _is_about(pod, outcome)]
            yield lack.reason if (lack := self.shortage(step, related)) else ""
        if effects.looks_inside:
            failure = stand_ins.Failure(expected, seen, f"kubectl exec {step.command}", said)
            yield stand_ins.to_blame(self.aliases, pods, [], failure)
            if self.aliases and _OF_THE_REAL_IMAGE.search(expected):
                cause = "It shows the real image's own output, and a stand-in runs here."
                yield f"{cause}\nRun it online with --sources upstream."


def _unreachable(step: Step) -> str:
    words = re.findall(r"""[^\s"'=;]+""", step.command.partition(" -- ")[2] or step.command)
    for host in (addresses.host_of(word) for word in words):
        if addresses.is_public(host):
            return f"It needs {host}, which cannot be reached from here."
    port = re.search(
        r"(?:localhost|127\.0\.0\.1)(?::3\d{4}\b|:80\b|:443\b|(?![:\w.]))", step.command
    )
    if port and not step.effects.tools:
        return "It needs the cluster's ports on the reader's own machine."
    is_named = re.search(r"://[\w-]+\.(?:local|test|example)\b", step.command)
    return "It needs a name that only the reader's machine knows." if is_named else ""


def _authors_cluster(outcome: Outcome) -> str:
    """A changed header is stale on any cluster."""
    missing = outcome.comparison.missing if outcome.comparison else []
    shown = outcome.comparison.shown if outcome.comparison else []
    if (
        missing
        and missing[0] is shown[0]
        and missing[0].text.startswith("NAME")
        and outcome.printed.text.startswith("NAME")
    ):
        return ""
    return (
        "It shows the nodes or the system's own objects of the author's cluster, which differ here."
    )


def _is_about(pod: Fields, outcome: Outcome) -> bool:
    """A command that names nothing may be about any pod."""
    if outcome.step.effects.looks_inside and not any(
        t.verb == "logs" for t in outcome.step.effects.tools
    ):
        return True
    names = [name for tool in outcome.step.effects.tools for name in tool.names]
    said = "\n".join([outcome.typed, *outcome.difference])
    stem = re.sub(
        r"(?:-[a-z0-9]{6,10})?-$", "", pod.metadata.get("generateName", pod.metadata.name)
    )
    return stem in said or (not names and outcome.status == Status.FAILED)
