"""The claims that a StatefulSet left behind."""

import re
from dataclasses import dataclass

from kindlab.drift.live import Live
from kindlab.drift.owners import CONTROLLER_MANAGERS, Owners
from kindlab.drive.objects import Fields


@dataclass(frozen=True)
class Orphan:
    namespace: str
    name: str
    phase: str
    size: str


def orphans(live: Live) -> list[Orphan]:
    """A StatefulSet that is only scaled down still wants its claims, so they are no orphans."""
    claims = list(filter(_is_from_a_template, live.all("v1", "PersistentVolumeClaim")))
    if not claims:
        return []
    wanted = {
        (owner.metadata.namespace, f"{template.metadata.get('name')}-{owner.metadata.name}")
        for owner in live.all("apps/v1", "StatefulSet")
        for template in owner.spec.get("volumeClaimTemplates", [])
    }
    mounted = {
        (pod.metadata.namespace, volume.persistentVolumeClaim.claimName)
        for pod in live.all("v1", "Pod")
        for volume in pod.spec.get("volumes", [])
        if "persistentVolumeClaim" in volume
    }
    found = []
    for claim in claims:
        namespace, name = claim.metadata.namespace, claim.metadata.name
        if (namespace, name.rpartition("-")[0]) not in wanted and (namespace, name) not in mounted:
            size = claim.status.get("capacity", claim.spec.resources.requests).storage
            found.append(Orphan(namespace, name, claim.status.get("phase", ""), size))
    return found


def _is_from_a_template(claim: Fields) -> bool:
    """Nothing on a claim names its StatefulSet, but its name has a form, and its spec an author."""
    if {"deletionTimestamp", "ownerReferences"} & claim.metadata.keys():
        return False  # on its way out, or somebody's to remove
    authors = {who.name for who in Owners.of(claim).field("spec").field("accessModes").managers}
    is_adopted = "meta.helm.sh/release-name" in claim.metadata.get("annotations", {})
    has_the_form = re.fullmatch(r".+-.+-\d+", claim.metadata.name)
    return bool(has_the_form and authors & CONTROLLER_MANAGERS and not is_adopted)
