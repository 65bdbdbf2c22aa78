"""Finds what this machine or this cluster lacks behind a step that went wrong."""

import re
import signal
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
    "The cluster has no metrics server.": r"Metrics API not available|<unknown>/\d",
    "The terminal's disk is full.": r"No space left on device",
    "It needs a file in the reader's home folder.": r"/home/reader/\.\S+: No such file",
    "It needs {}, which cannot be reached from here.": r"dial (?:tcp|udp):? lookup ([\w.-]+)",
    "The cluster does not know the kind {}. Give the page the need that installs it.": (
        rf'no matches for kind "(\w+)" in version "(?!{_BUILT_IN_GROUP})[\w-]+\.[\w.-]+/'
    ),
    "It names the node {} of the author's own cluster.": r'nodes "([^"]+)" not found',
    "It names a context of the author's own kubeconfig.": (
        r'context (?:was not found|"[^"]+" does not exist)|no context exists with'
    ),
}
_KILLED = {128 + signal.SIGKILL, 128 + signal.SIGSEGV}
_CONFLICT = re.compile(r"^.*(?:already exists|configured|unchanged).*", re.MULTILINE)
_DENIED = re.compile(r"/.*: (?:Permission denied|Read-only file system)|Operation not permitted")
# What the page shows, what was printed instead, and the part of the author's cluster behind that.
_BY_DIFFERENCE = {
    (r"LoadBalancer +\S+ +[^<\s]", "<pending>"): "a load balancer, to give a Service its address",
    (r"\sBound\s", r"\sPending\s+standard"): "storage that binds before a pod uses it",
    (r"0/(?!1 )\d+ nodes are", "0/1 nodes are"): "more nodes than one",
}
_UNREACHABLE = re.compile(
    r"(?i)(?:could not|couldn't|can't|unable to|failed to) (?:resolve|connect)|bad address"
    r"|name resolution|no such host|connection refused|unreachable|timed out|SERVFAIL"
)
_OF_THE_CLUSTER = re.compile(
    r"\b(?:get|describe|top) (?:no|nodes?|sc|storageclass(?:es)?|cs|componentstatus\w*|crds?)\b"
    r"|\bkube-system\b|\bcluster-info\b|\bconfig (?:view|get-\w+|current-context)"
    r"|\bget (?:ns|namespaces?)\s*(?:$|[-|#])|\s(?:-A|--all-namespaces)\b"
)
_OF_THE_REAL_IMAGE = re.compile(
    r"docker-entrypoint|\[notice\]|Content-Length|<!DOCTYPE|<html>|nginx\.org|Redis version|AH\d{5}"
)


@dataclass(frozen=True)
class Lacks:
    images: Mapping[str, str]  # that cannot be had, and why
    aliases: Mapping[str, str]
    meant_to_be_missing: Collection[str]
    ignores_policies: bool  # the page has some, and the node's network is too plain for them
    taken: Collection[str] = ()  # names that the page uses, and that a kept cluster has already

    def image_of(self, step: Step) -> str:
        """One that the step starts."""
        started = step.images if step.effects.changes else []
        wanted = (name for name in started if name not in self.meant_to_be_missing)
        return next((self.images[name] for name in wanted if name in self.images), "")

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
        is_path = re.search(r"\s[\w-]+/[\w-]+/", step.command)  # which Helm took for a repository's
        if re.search(r"repo \S+ not found|no repositories", said) and not is_path:
            yield "It needs a chart repository that has not been added here."
        if _DENIED.search(said) and not effects.tools:
            yield "It needs root on the reader's machine, which a page never gets."
        conflicts = " ".join(_CONFLICT.findall(said))
        for name in sorted(set(self.taken).intersection(re.findall(r"[\w.-]+", conflicts))):
            yield f"The cluster had a {name} before the page began.\nUse one without it."
        if outcome.printed.status in _KILLED and not effects.looks_inside:
            yield "It was killed, perhaps for want of memory."
        if effects.looks_inside and self.ignores_policies:
            yield "The assembled node enforces no NetworkPolicy.\nUse --sources upstream."
        if effects.looks_inside and (_UNREACHABLE.search(said) or not said.strip()):
            yield _unreachable(step)
        for (shown, printed), what in _BY_DIFFERENCE.items():
            if re.search(shown, expected) and re.search(printed, said):
                yield f"The author's cluster had {what}, and this one has not."
        is_listing = outcome.status == Status.DIFFERS and not effects.changes
        if is_listing and _OF_THE_CLUSTER.search(step.command) and not outcome.has_other_header:
            yield "It shows nodes or system objects, which differ from cluster to cluster."
        is_about_pods = effects.looks_inside or effects.awaits_pods or not effects.changes
        if is_about_pods and effects.uses_cluster and "history" not in step.command:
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


def _is_about(pod: Fields, outcome: Outcome) -> bool:
    """A request may go to any pod, and so may a command that names none."""
    effects, metadata = outcome.step.effects, pod.metadata
    if effects.looks_inside and not any(tool.verb == "logs" for tool in effects.tools):
        return True
    stem = re.sub(r"(?:-[a-z0-9]{6,10})?-$", "", metadata.get("generateName", metadata.name))
    names_none = not any(tool.names for tool in effects.tools)
    is_named = stem in "\n".join([outcome.typed, *outcome.difference])
    return is_named or (names_none and outcome.status == Status.FAILED)
