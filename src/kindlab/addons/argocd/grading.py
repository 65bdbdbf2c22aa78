"""Asks Argo CD's own controllers what a project allows and what ApplicationSets generate.

They run in a sealed container, never in anybody's cluster. It starts at the first question that
the cache cannot answer, and serves until the process ends.
"""

import atexit
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from kindlab.addons.argocd import sealed
from kindlab.addons.argocd.client import IN_CLUSTER
from kindlab.addons.argocd.sealed import Manifest, Refused, SealedArgoCD
from kindlab.errors import EnvironmentFailure, Unavailable
from kindlab.host import progress
from kindlab.learn.work import Work
from kindlab.supply.cache import fingerprint
from kindlab.supply.supplier import Supplier

__all__ = ["Access", "Judge", "Refused", "judge_of", "stop"]

_API = "argoproj.io/v1alpha1"
_KIND_LISTS = [
    f"{scope}Resource{colour}list"
    for scope in ("cluster", "namespace")
    for colour in ("White", "Black")
]
_UNLISTED = "https://unlisted.invalid/nobody/nothing.git"
_KINDS = "kindlab-kinds"
_running: dict[str, SealedArgoCD] = {}


@dataclass(frozen=True)
class Access:
    """Of all that was asked about, what the project allows."""

    repositories: list[str]
    namespaces: list[str]
    objects: list[Manifest]


class Judge:
    """Its methods raise `Refused` for an object that the API server does not accept."""

    def __init__(self, supplier: Supplier, step: str) -> None:
        """`step` is shown while the learner waits."""
        self._supplier = supplier
        self._step = step

    def prepare(self) -> None:
        """Fetches and builds all that later questions need."""
        with progress.step(self._step):
            sealed.provide(self._supplier)
            with suppress(Unavailable):
                self.require_schema()

    def require_schema(self) -> None:
        """Without Argo CD's published CRDs, no field is checked and nothing is `Refused`."""
        self._supplier.bundle("argo-cd")

    def access(
        self,
        project: Manifest,
        repositories: Sequence[str] = (),
        namespaces: Sequence[str] = (),
        objects: Sequence[Manifest] = (),
    ) -> Access:
        """Tries each repository and namespace in an Application, and the objects in a sync.

        The objects may be of the core, apps and RBAC groups.
        """
        name = project["metadata"]["name"]
        # Each is wrong on its other side, so that Argo CD stops at the permissions.
        probes = [
            _application(f"from-{n}", name, url, {"name": "nowhere"})
            for n, url in enumerate(repositories)
        ]
        probes += [
            _application(f"to-{n}", name, _UNLISTED, _here(namespace))
            for n, namespace in enumerate(namespaces)
        ]
        syncing = _sync_of(objects, project) if objects else []
        ruled = self._ruled(project, [*probes, *syncing])

        def allowed(side: str, asked: Sequence[str], refusal: str) -> list[str]:
            said = ["\n".join(_objections(ruled[f"{side}-{n}"])) for n in range(len(asked))]
            return [each for each, text in zip(asked, said, strict=True) if refusal not in text]

        return Access(
            allowed("from", repositories, "is not permitted in project"),
            allowed("to", namespaces, "do not match any of the allowed destinations"),
            _not_refused(objects, ruled[_KINDS]) if objects else [],
        )

    def objections(self, project: Manifest, applications: Sequence[Manifest]) -> list[list[str]]:
        """For each Application, why Argo CD refuses its sources or its destination, if it does."""
        fields = ("project", "source", "sources", "sourceHydrator", "destination")
        specs = [{k: app["spec"][k] for k in fields if k in app["spec"]} for app in applications]
        probes = [_object("Application", f"app-{n}", spec=spec) for n, spec in enumerate(specs)]
        ruled = self._ruled(project, probes)
        return [_objections(ruled[probe["metadata"]["name"]]) for probe in probes]

    def generate(self, project: Manifest, sets: Sequence[Manifest]) -> list[Manifest]:
        """The sets with their conditions, and the Applications that they made."""

        def is_settled(seen: Manifest) -> bool:
            return seen["kind"] == "Application" or "conditions" in seen.get("status", {})

        # Every Argo CD has this one, and a template may name it.
        ours = [_object("AppProject", "default", spec={"description": "default"})]
        return self._reconciled(sealed.APPLICATION_SETS, [project, *sets], ours, is_settled)

    def _ruled(self, project: Manifest, probes: list[Manifest]) -> dict[str, Manifest]:
        def is_settled(seen: Manifest) -> bool:
            status = seen.get("status", {})
            if seen["metadata"]["name"] == _KINDS:
                return "finishedAt" in status.get("operationState", {})
            return bool(status.get("sync", {}).get("status"))

        seen = self._reconciled(sealed.APPLICATIONS, [project], probes, is_settled)
        return {each["metadata"]["name"]: each for each in seen}

    def _reconciled(
        self,
        controller: str,
        theirs: list[Manifest],
        ours: list[Manifest],
        is_settled: Callable[[Manifest], bool],
    ) -> list[Manifest]:
        cache, ours = self._supplier.cache, [*_settings(), *ours]
        theirs = [sealed.placed(each, "") for each in theirs]  # the answer is the same in any
        entry = f"verdicts/argocd-{fingerprint(self._version, controller, theirs, ours)}.json"
        try:
            answer = json.loads(cache.read(entry))
        except ValueError:
            try:
                with progress.step(self._step):
                    answer = self._argocd().reconcile(controller, theirs, ours, is_settled)
            except Refused as refusal:
                answer = str(refusal)
            except BaseException:
                stop()  # its controller may still be running
                raise
            with suppress(EnvironmentFailure):  # a cache that is read-only only costs time
                cache.write(entry, json.dumps(answer))
        if isinstance(answer, str):
            raise Refused(answer)
        return list(answer)

    def _argocd(self) -> SealedArgoCD:
        if self._version not in _running:
            _running[self._version] = SealedArgoCD(*sealed.provide(self._supplier), self._crds)
            atexit.register(stop)  # only now, so that it runs before its programs' own clean-up
        return _running[self._version]

    @cached_property
    def _crds(self) -> list[Path]:
        try:
            return self._supplier.bundle("argo-cd")
        except Unavailable:
            return [Path(__file__).with_name("minimal-crds.yaml")]

    @cached_property
    def _version(self) -> str:
        pins = self._supplier.pins
        image = pins.images["argocd"]
        return fingerprint(image, pins.packages.get(image.package), [f.name for f in self._crds])


def judge_of(work: Work, step: str) -> Judge:
    return Judge(work.supplier, step)


def stop() -> None:
    while _running:
        _running.popitem()[1].close()


def _sync_of(objects: Sequence[Manifest], project: Manifest) -> list[Manifest]:
    """A dry run of the objects, under the project's lists of kinds and none of its other rules."""
    given = project["spec"] if isinstance(project.get("spec"), dict) else {}
    lists = {name: given[name] for name in _KIND_LISTS if given.get(name) is not None}
    spec = {"sourceRepos": ["*"], "destinations": [_here("inside")], **lists}
    # This one is always refused, so the sync ends once Argo CD has listed all that it refuses.
    outside = _object("ConfigMap", "outside", "v1")
    outside["metadata"]["namespace"] = "outside"
    manifests = [*objects, outside]
    application = _application(_KINDS, _KINDS, _UNLISTED, _here("inside"))
    application["operation"] = {
        "sync": {"dryRun": True, "manifests": [*map(json.dumps, manifests)]}
    }
    return [_object("AppProject", _KINDS, spec=spec), application]


def _not_refused(objects: Sequence[Manifest], application: Manifest) -> list[Manifest]:
    state = application["status"]["operationState"]
    results = state.get("syncResult", {}).get("resources", [])
    refused = {(r["kind"], r["name"]) for r in results if "is not permitted" in r["message"]}
    if ("ConfigMap", "outside") not in refused:
        raise EnvironmentFailure(f"Argo CD did not try the sync: {state.get('message')}")
    return [each for each in objects if (each["kind"], each["metadata"]["name"]) not in refused]


def _objections(application: Manifest) -> list[str]:
    conditions = application["status"].get("conditions", [])
    return [c["message"] for c in conditions if c["type"] in {"InvalidSpecError", "UnknownError"}]


def _settings() -> list[Manifest]:
    """What the controllers insist on. With few groups to watch, they start sooner."""
    watched = json.dumps([{"apiGroups": ["", "apps", "rbac.authorization.k8s.io"], "kinds": ["*"]}])
    settings = [
        _object("ConfigMap", "argocd-cm", "v1", data={"resource.inclusions": watched}),
        _object("Secret", "argocd-secret", "v1", stringData={"server.secretkey": "unused"}),
    ]
    for each in settings:
        each["metadata"]["labels"] = {"app.kubernetes.io/part-of": "argocd"}
    return settings


def _application(name: str, project: str, url: str, destination: Manifest) -> Manifest:
    spec = {"project": project, "source": {"repoURL": url, "path": "."}, "destination": destination}
    return _object("Application", name, spec=spec)


def _here(namespace: str) -> Manifest:
    return {"server": IN_CLUSTER, "namespace": namespace}


def _object(kind: str, name: str, api_version: str = _API, **fields: Any) -> Manifest:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}
