"""Argo CD through kubectl, as its declarative set-up documents it. Argo CD decides every outcome.

All experiments share one Argo CD and so one namespace. Each object there takes the experiment's
own namespace as a prefix, by which it is told apart and removed.
"""

import json
import time
from collections.abc import Mapping, Sequence
from typing import Any

from kindlab.drive.api import Api
from kindlab.drive.evidence import Evidence
from kindlab.drive.kubectl import Kubectl
from kindlab.drive.objects import Fields, condition
from kindlab.drive.waits import Wait

NAMESPACE = "argocd"
IN_CLUSTER = "https://kubernetes.default.svc"
_REFRESH = "argocd.argoproj.io/refresh"
_REFRESH_SET = "argocd.argoproj.io/application-set-refresh"
_TOUCHED = "kindlab/touched"
_STALE_SECONDS = 5
# Makers before what they make, and projects after their users.
_KINDS = ("applicationsets", "applications", "appprojects", "secrets")
Manifest = dict[str, Any]


class ArgoCD:
    """Methods take and return short names, except where a manifest needs the full one.

    `home` is the namespace that this Argo CD runs in.
    """

    def __init__(
        self, kubectl: Kubectl, api: Api, evidence: Evidence, home: str = NAMESPACE
    ) -> None:
        assert api.namespace
        self._own = api.namespace
        self._home = home
        self._kubectl = kubectl
        self._evidence = evidence
        self._api = api.within(home)
        self._wait = Wait(self._api, evidence)
        self._first_seen: dict[str, float] = {}  # by resourceVersion

    def running_in(self, home: str) -> "ArgoCD":
        """For another Argo CD, which the experiment has started in that namespace."""
        return ArgoCD(self._kubectl, self._api.within(self._own), self._evidence, home)

    def name(self, short: str) -> str:
        return f"{self._own}-{short}"

    def destination(self, namespace: str | None = None) -> Manifest:
        return {"server": IN_CLUSTER, "namespace": namespace or self._own}

    def project(self, short: str, **spec: Any) -> str:
        """Applies an AppProject and returns its full name. Unless told otherwise, it allows any
        repository, and the experiment's namespace as the only destination."""
        spec = {"sourceRepos": ["*"], "destinations": [self.destination()], **spec}
        self._kubectl.apply(self._manifest("AppProject", short, spec))
        return self.name(short)

    def application(
        self,
        short: str,
        repository: str,
        path: str = ".",
        *,
        project: str = "default",
        namespace: str | None = None,
        finalizers: Sequence[str] = (),
        **spec: Any,
    ) -> Manifest:
        """An Application's manifest: to apply, to commit, or to serve as a template."""
        source = {"repoURL": repository, "path": path, "targetRevision": "main"}
        spec = {
            "project": project,
            "source": source,
            "destination": self.destination(namespace),
        } | spec
        manifest = self._manifest("Application", short, spec)
        manifest["metadata"] |= {"finalizers": list(finalizers)} if finalizers else {}
        return manifest

    def application_set(
        self, short: str, generators: Sequence[Manifest], application: Manifest, **spec: Any
    ) -> Fields:
        """Applies an ApplicationSet, and returns its ErrorOccurred condition once it has one."""
        template = {"metadata": application["metadata"], "spec": application["spec"]}
        spec = {"generators": list(generators), "template": template, **spec}
        self._kubectl.apply(self._manifest("ApplicationSet", short, spec))
        return self._wait.until(
            f"the ApplicationSet {short} has been reconciled",
            lambda: condition(self._api.get("applicationsets", self.name(short)), "ErrorOccurred"),
        )

    def refresh_set(self, short: str) -> None:
        """Has Argo CD run the ApplicationSet's generators now, and waits until it has."""
        name = self.name(short)
        self._kubectl(f"annotate -n {self._home} applicationset {name} {_REFRESH_SET}=true")
        self._wait.until(
            f"Argo CD has refreshed the ApplicationSet {short}",
            lambda: _REFRESH_SET in self._api.get("applicationsets", name).metadata.annotations,
            equals=False,
        )

    def register_cluster(self, short: str) -> None:
        """Declares a cluster, labelled with the experiment. Nothing answers at its address."""
        labels = {"argocd.argoproj.io/secret-type": "cluster", "experiment": self._own}
        metadata = {"name": self.name(short), "namespace": self._home, "labels": labels}
        data = {"name": self.name(short), "server": f"https://127.0.0.1:1/{self.name(short)}"}
        self._kubectl.apply(
            {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}
        )

    def applications(self) -> dict[str, Fields]:
        """The experiment's Applications, by short name."""
        prefix, everyone = self.name(""), self._api.all("applications")
        own = [app for app in everyone if app.metadata.name.startswith(prefix)]
        return {app.metadata.name.removeprefix(prefix): app for app in own}

    def refresh(self, short: str) -> Fields:
        """Has Argo CD compare the Application with Git now, and returns it afterwards."""
        name = self.name(short)
        self._kubectl(f"annotate -n {self._home} application {name} {_REFRESH}=hard --overwrite")
        self._wait.until(
            f"Argo CD has refreshed {short}",
            lambda: _REFRESH not in self._get(short).metadata.get("annotations", {}),
        )
        return self._get(short)

    def start_sync(self, short: str, *, prune: bool = False) -> None:
        """Asks for a manual sync, as the SYNC button does."""
        self.refresh(short)
        operation = {"initiatedBy": {"username": "kindlab"}, "sync": {"prune": prune}}
        patch = {"operation": operation, "status": {"operationState": None}}
        self._kubectl.patch(f"-n {self._home} application {self.name(short)} --type=merge", patch)

    def outcome(self, short: str) -> Fields:
        """The operationState of the sync under way, once it has ended or a window has held it.

        Argo CD 3.4 takes every sync for an automated one on its first pass, so a hold on a manual
        sync means something only if it lasts.
        """

        def settled() -> str:
            state = self._get(short).status.operationState
            is_held = "sync window" in state.get("message", "")
            return "settled" if "finishedAt" in state or is_held else str(state)

        self._wait.until(f"the sync of {short} has settled", settled, equals="settled")
        return Fields(self._get(short).status.operationState)

    def sync(self, application: Manifest, *, prune: bool = False) -> Fields:
        """Applies the Application, syncs it by hand, and returns the outcome."""
        self._kubectl.apply(application)
        short = application["metadata"]["name"].removeprefix(self.name(""))
        self.start_sync(short, prune=prune)
        return self.outcome(short)

    def log(self, short: str) -> list[str]:
        """What the application controller has said about the Application."""
        (pod,) = self._api.pods("app=argocd")
        path = f"{self._api.path('pods', pod.metadata.name)}/log?container=application-controller"
        lines = self._api.request("GET", f"{path}&sinceSeconds=300", accept="*/*").splitlines()
        quoted = json.dumps(self.name(short)).encode()
        return [json.loads(line)["msg"] for line in lines if quoted in line and line.endswith(b"}")]

    def remove_all(self) -> None:
        """Drops finalizers rather than wait on them: the namespace's deletion does their work."""

        def remove_what_is_left() -> list[str]:
            left = []
            for kind in _KINDS:
                for item in self._api.all(kind, metadata_only=True):
                    if (name := item.metadata.name).startswith(self._own):
                        left.append(name)
                        if "finalizers" in item.metadata:
                            self._api.merge(kind, name, {"metadata": {"finalizers": None}})
                        self._api.delete(kind, name)
            return left

        # Again, since a controller may have been making one more just then.
        Wait(self._api).until("Argo CD has let go", remove_what_is_left, equals=[], within=60)

    def _get(self, short: str) -> Fields:
        """Touches an Application that stands still while it is waited for.

        The controller writes the answer to each of its own patches into its cache, even over a
        newer version. It then misses a request made in between, until the object changes again.
        """
        application, now = self._api.get("applications", self.name(short)), time.monotonic()
        version = application.metadata.resourceVersion
        if now - self._first_seen.setdefault(version, now) > _STALE_SECONDS:
            touch = {"metadata": {"annotations": {_TOUCHED: version}}}
            self._api.merge("applications", self.name(short), touch)
        return application

    def _manifest(self, kind: str, short: str, spec: Mapping[str, Any]) -> Manifest:
        metadata = {"name": self.name(short), "namespace": self._home}
        return {
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": kind,
            "metadata": metadata,
            "spec": spec,
        }
