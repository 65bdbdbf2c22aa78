"""One release against the cluster."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from kindlab.drift.differences import Difference, differences
from kindlab.drift.live import Live, NotServed
from kindlab.drift.manifest import UnreadableRecord, declared_objects
from kindlab.drift.owners import Owners
from kindlab.drive import releases
from kindlab.drive.api import ApiRefusal
from kindlab.drive.objects import Fields
from kindlab.errors import EnvironmentFailure

_OWNER = ("meta.helm.sh/release-namespace", "meta.helm.sh/release-name")


@dataclass(frozen=True)
class Finding:
    """What there is to say of one declared object."""

    kind: str
    namespace: str  # empty for a cluster-scoped object
    name: str
    state: Literal["missing", "differs", "taken", "not-served", "unreadable"]
    differences: list[Difference] = field(default_factory=list)
    detail: str = ""

    @property
    def is_drift(self) -> bool:
        return self.state in {"missing", "taken"} or any(not d.excuse for d in self.differences)

    def lines(self, home: str) -> list[str]:
        """`home` is the namespace that goes without saying."""
        elsewhere = "" if self.namespace in {home, ""} else f"{self.namespace}/"
        label = f"{self.kind} {elsewhere}{self.name}"
        excuses = {
            None: "",
            "autoscaler": "; not drift: an autoscaler's doing",
            "server": "; not drift: the server stored Helm's write that way",
        }
        fields = [f"{label}: {found}{excuses[found.excuse]}" for found in self.differences]
        return fields or [f"{label}: {self.detail}"]


@dataclass(frozen=True)
class Release:
    namespace: str
    name: str
    revision: int
    status: str
    since: str
    findings: list[Finding]

    @property
    def drifted(self) -> bool:
        return any(finding.is_drift for finding in self.findings)

    @property
    def is_sound(self) -> bool:
        return self.status == "deployed" and not self.drifted


def compared(secret: Fields, live: Live, refusals: list[ApiRefusal]) -> Release:
    """The release that this Secret records. What the cluster would not show joins `refusals`."""
    try:
        record = releases.decoded(secret)
    except EnvironmentFailure as failure:
        raise UnreadableRecord(failure.cause) from None
    home, labels = secret.metadata.namespace, secret.metadata.labels
    name, status = labels.name, labels.status
    # By the server's clock, like the times that it is compared with.
    written = [manager.time for manager in Owners.of(secret).managers]
    since = max([secret.metadata.creationTimestamp, *written])
    findings = []
    for item in [] if status == "uninstalling" else declared_objects(record):
        where = item.kind, str(item.metadata.get("namespace") or home), str(item.metadata.name)
        try:
            if not live.is_namespaced(item.apiVersion, item.kind):
                where = item.kind, "", str(item.metadata.name)
            found = live.find(item.apiVersion, *where)
        except NotServed:
            detail = f"not compared: the cluster does not serve this kind in {item.apiVersion}"
            findings.append(Finding(*where, "not-served", detail=detail))
        except ApiRefusal as refusal:
            refusals.append(refusal)
            detail = f"not compared: the API server answered {refusal.status}"
            findings.append(Finding(*where, "unreadable", detail=detail))
        else:
            deployed_at = since if status == "deployed" else ""
            findings += _findings(item, found, where, (home, name), deployed_at)
    return Release(home, name, int(labels.version), status, since, findings)


def _findings(
    item: Fields,
    found: Fields | None,
    where: tuple[str, str, str],
    release: tuple[str, str],
    deployed_at: str,
) -> Iterator[Finding]:
    if found is None or "deletionTimestamp" in found.metadata:
        removes_itself = item.kind == "Job" and "ttlSecondsAfterFinished" in item.get("spec", {})
        if not removes_itself:
            yield Finding(*where, "missing", detail="being deleted" if found else "missing")
        return
    owner = tuple(found.metadata.get("annotations", {}).get(key) for key in _OWNER)
    if all(owner) and owner != release:
        yield Finding(*where, "taken", detail=f"now belongs to the release {'/'.join(owner)}")
    elif changes := differences(item, found, deployed_at):
        yield Finding(*where, "differs", changes)
