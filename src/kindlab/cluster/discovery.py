"""Lists objects of every kind that the cluster serves now, whoever defined it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from kindlab.drive.api import Api, ApiRefusal
from kindlab.drive.failures import Absent, Mismatch
from kindlab.drive.objects import Fields
from kindlab.drive.waits import Wait

CRDS = "customresourcedefinitions.apiextensions.k8s.io"
# A kind that has just gone or come, or whose conversion webhook or server is down.
_OUT_OF_ORDER = {404, 429, 500, 503}
_LIST_SECONDS, _GRACE_SECONDS = 5, 3
_PUSHES = 20


@dataclass(frozen=True)
class Found:
    kind: str  # in full: clusterroles.rbac.authorization.k8s.io
    name: str
    metadata: Fields

    @property
    def can_refuse_others(self) -> bool:
        """Such an object goes first, since it may stand in the way of deleting the rest."""
        return self.kind.endswith((".admissionregistration.k8s.io", ".apiregistration.k8s.io"))


def cluster_objects(api: Api) -> list[Found]:
    """Those in no namespace that are not on their way out."""
    found = [each for kind in api.cluster_kinds() for each in _listed(api, kind)]
    return sorted(found, key=lambda each: not each.can_refuse_others)


def is_built_in(metadata: Fields) -> bool:
    """Whether only Kubernetes itself has written to it."""
    managers = [entry.get("manager", "") for entry in metadata.get("managedFields", [])]
    return bool(managers) and all(
        each.startswith(("kube-", "kubeadm", "kubelet")) for each in managers
    )


def await_gone(api: Api, deleted: Iterable[Found]) -> None:
    """For objects with fixed names, which the next experiment may want."""
    for each in deleted:
        for push in range(_PUSHES):  # after which the claim that meets it is `blocked`
            if _is_gone_within(_GRACE_SECONDS, api, each):
                break
            _push_out(api, each, push)


def listed(api: Api, kind: str, *, metadata_only: bool) -> list[Fields]:
    try:
        seconds = _LIST_SECONDS if "." in kind and metadata_only else 30
        return api.all(kind, metadata_only=metadata_only, seconds=seconds)
    except ApiRefusal as refusal:
        if "." not in kind or refusal.status not in _OUT_OF_ORDER:
            raise
        return []


def _listed(api: Api, kind: str) -> list[Found]:
    items = listed(api, kind, metadata_only=True)
    living = (item for item in items if "deletionTimestamp" not in item.metadata)
    return [Found(kind, item.metadata.name, item.metadata) for item in living]


def _is_gone_within(seconds: float, api: Api, found: Found) -> bool:
    def is_gone() -> bool:
        now = api.find(found.kind, found.name, metadata_only=True)
        return not now or now.metadata.uid != found.metadata.uid

    with suppress(Mismatch):
        return Wait(api).until("it is gone", is_gone, within=seconds)
    return False


def _push_out(api: Api, found: Found, push: int) -> None:
    """Drops finalizers, since the controller that would have done so went with the experiment."""
    no_finalizers = {"metadata": {"finalizers": None}}
    if found.kind != CRDS:
        api.merge(found.kind, found.name, no_finalizers)
        return
    with suppress(Absent, ApiRefusal):
        for item in api.within(None).all(found.name, metadata_only=True, seconds=_LIST_SECONDS):
            where = api.within(item.metadata.get("namespace"))
            where.merge(found.name, item.metadata.name, no_finalizers)
    # The API server can lose track of a CRD's deletion for five minutes, unless the CRD changes.
    api.merge(CRDS, found.name, {"metadata": {"annotations": {"kindlab/pushed": str(push)}}})
