"""Runs the claim on one release after another, sharing a cluster where that is safe."""

import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kindlab.bisect.ranges import HELM, KUBERNETES, Component
from kindlab.bisect.trial import Trial
from kindlab.claims.claim import Claim
from kindlab.claims.verdict import Verdict
from kindlab.cluster import compatibility, nodes, receipts
from kindlab.cluster.lifecycle import Clusters
from kindlab.cluster.records import Cluster
from kindlab.cluster.snapshot import Snapshot
from kindlab.drive.api import Api
from kindlab.errors import EnvironmentFailure
from kindlab.host import engine, process, progress
from kindlab.report.model import Report, Result
from kindlab.runs.apart import run_apart
from kindlab.runs.request import Request
from kindlab.supply.supplier import Supplier


@dataclass(frozen=True)
class Runner:
    claim: Claim
    component: Component
    request: Request
    cluster_name: str | None = None  # with none, a run that needs a cluster makes its own
    reset_cluster: Callable[[], None] = lambda: None

    def __call__(self, release: str, assumed: Mapping[str, str]) -> Trial:
        option, value = self.component.option(release)
        settings: dict[str, Any] = {**self.request.settings, "cluster_name": self.cluster_name}
        settings[option] = [*settings["chart"], value] if self.component.is_chart else value
        assume = [f"{name}={version}" for name, version in assumed.items()]
        # With these, the run would keep or share what it must not.
        env = process.environment_without("KINDLAB_CLUSTER_NAME", "KINDLAB_KEEP_CLUSTER")
        self.reset_cluster()
        try:
            report = run_apart(replace(self.request, settings=settings, assume=assume), env)
        except EnvironmentFailure as failure:
            return self._failed(release, str(failure))
        return self._trial(release, report)

    def _trial(self, release: str, report: Report) -> Trial:
        if report.troubles or not report.claims:
            return self._failed(release, " ".join(report.troubles) or "The run gave no verdict.")
        versions = {self.component.name: release}
        if self.component.name == KUBERNETES and "kubectl" in report.environment:
            versions["kubectl"] = report.environment["kubectl"]
        trial = Trial(release, self.claim, report.claims[0], versions)
        used = str(report.environment.get(self.component.key) or "none").removeprefix("v")
        if trial.observations and used != release:
            return self._failed(release, f"The run used another {self.component.title}: {used}.")
        return trial

    def _failed(self, release: str, reason: str) -> Trial:
        return Trial(release, self.claim, Result(self.claim.id, Verdict.ERROR, reason=reason))


@contextmanager
def with_cluster(runner: Runner, supplier: Supplier) -> Iterator[Runner]:
    """Gives the runs a cluster to share, if they can. One that it makes goes with the block."""
    name, component = supplier.settings.cluster_name, runner.component
    renewed = _needs_made_with(component, runner.claim, supplier)
    if name and (renewed or component.name == KUBERNETES):
        what = f"{', '.join(renewed)} installed anew" if renewed else "a cluster of its own"
        progress.say(f"The cluster {name} is not used, since each release needs {what}.")
        name = None
    if component.name == KUBERNETES or "api" not in runner.claim.all_needs:
        yield runner
        return
    clusters = Clusters(engine.find_or_install(supplier.settings), supplier)
    compatibility.check(supplier, clusters.engine)
    own_name = f"kindlab-{secrets.token_hex(3)}"
    try:
        with clusters.lent(name or own_name) as cluster, supplier.cache.own_scratch() as scratch:
            if renewed:
                runner = replace(runner, reset_cluster=_way_back(cluster, scratch))
            yield replace(runner, cluster_name=cluster.name)
    finally:
        clusters.forget(own_name)


def _needs_made_with(component: Component, claim: Claim, supplier: Supplier) -> list[str]:
    """What one release has installed of these must not be there for the next."""
    needs = supplier.course.needs
    used = HELM if component.name == HELM else f"chart:{component.name}"
    return [
        name
        for name, need in needs.declared.items()
        if name in claim.all_needs and (need.charts or need.install)
        if used in needs.with_implied([name])
    ]


def _way_back(cluster: Cluster, scratch: Path) -> Callable[[], None]:
    api = Api(cluster.kubeconfig, scratch)
    nodes.wait_until_they_take_pods(api)
    fresh = Snapshot.of(api)

    def reset() -> None:
        fresh.restore(api)
        receipts.discard_all(cluster.folder)

    return reset
