"""Removes cluster-scoped objects that an experiment made without a word, as a chart's crds/ are.

Discovery shows what is new. Experiments run side by side, and people use kept clusters, so a new
object goes only with an experiment that it points at, or whose commands or files spell it out.
"""

import json
from collections.abc import Iterable

from kindlab.cluster import discovery, leftovers, namespaces, receipts
from kindlab.cluster.discovery import Found
from kindlab.cluster.records import Cluster
from kindlab.cluster.traces import Traces, defines, texts_in
from kindlab.drive.api import Api
from kindlab.host import locks


def remove(
    api: Api, cluster: Cluster, objects: Iterable[Found], since: str, traces: Traces
) -> list[str]:
    """Returns those that were this experiment's."""
    (waiting := cluster.folder / "strays").mkdir(exist_ok=True)
    handed_on = {note.name for note in waiting.iterdir()}
    mine, deleted = [], []
    for found in objects:
        is_new = found.metadata.creationTimestamp >= since
        kind = _kind_if_its_own(found, api, traces) if is_new else ""
        if not (kind or found.metadata.uid in handed_on):
            continue
        if receipts.covers(cluster.folder, found.name, namespaces.released_from(found)):
            continue
        mine += [f"{kind} {found.name}"] if kind else []
        if found.kind == discovery.CRDS and _may_be_in_use(found.name, cluster):
            (waiting / found.metadata.uid).touch()
        else:
            api.delete(found.kind, found.name)
            (waiting / found.metadata.uid).unlink(missing_ok=True)
            deleted.append(found)
    discovery.await_gone(api, deleted)
    return mine


def _kind_if_its_own(found: Found, api: Api, traces: Traces) -> str:
    annotations, home = found.metadata.get("annotations", {}), namespaces.released_from(found)
    is_derived = (
        "ownerReferences" in found.metadata or "pv.kubernetes.io/provisioned-by" in annotations
    )
    is_swept = namespaces.UNIQUE.search(f"{found.name} {home}")  # with some experiment's namespace
    if is_derived or is_swept or discovery.is_built_in(found.metadata):
        return ""
    if not (whole := api.find(found.kind, found.name)) or "deletionTimestamp" in whole.metadata:
        return ""
    is_own = (
        str(api.namespace) in json.dumps(whole)
        or traces.install(annotations.get("meta.helm.sh/release-name", "?"), home)
        or traces.spell_out(whole.kind, found.name)
    )
    return str(whole.kind) if is_own else ""


def _may_be_in_use(crd: str, cluster: Cluster) -> bool:
    """Helm shares a CRD that is there already. The last experiment that might do so deletes it."""
    if locks.is_flocked(cluster.folder / "addons.lock"):
        return True
    texts = (text for root in leftovers.roots_at_work(cluster) for text in texts_in(root))
    return defines(texts, "CustomResourceDefinition", crd)
