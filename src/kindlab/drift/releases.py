"""One release against the cluster."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from kindlab.drift.comparison import differences
from kindlab.drift.differences import EXCUSES, Difference
from kindlab.drift.ignoring import Rule
from kindlab.drift.live import Live, NotServed
from kindlab.drift.manifest import declared_objects
from kindlab.drift.notes import Note, installed_at, no_ready_pod, older_claims
from kindlab.drift.records import Record
from kindlab.drive.api import ApiRefusal
from kindlab.drive.objects import Fields

_OWNER = ("meta.helm.sh/release-namespace", "meta.helm.sh/release-name")
_NOT_COMPARED = {"not-served", "unreadable", "unnamed"}
_NO_OBJECTS = "Its manifest declares no object, so there is nothing to compare. Hooks do not count."
_Where = tuple[str, str, str]  # a kind, a namespace and a name


@dataclass(frozen=True)
class Finding:
    """What there is to say of one declared object."""

    kind: str
    namespace: str  # empty for a cluster-scoped object
    name: str
    state: Literal["missing", "differs", "taken", "not-served", "unreadable", "unnamed"]
    differences: list[Difference] = field(default_factory=list)
    detail: str = ""

    @property
    def is_drift(self) -> bool:
        return self.state in {"missing", "taken"} or any(not d.excuse for d in self.differences)

    def lines(self, home: str) -> list[str]:
        """`home` is the namespace that goes without saying."""
        elsewhere = "" if self.namespace in {home, ""} else f"{self.namespace}/"
        label = f"{self.kind} {elsewhere}{self.name}"
        fields = [
            f"{label}: {found}" + (f"; not drift: {EXCUSES[found.excuse]}" if found.excuse else "")
            for found in self.differences
        ]
        return fields or [f"{label}: {self.detail}"]


@dataclass(frozen=True)
class Release:
    namespace: str
    name: str
    revision: int
    status: str
    since: str
    findings: list[Finding]
    storage: str = "secrets"
    objects: int = 0  # how many the manifest declares
    notes: list[Note] = field(default_factory=list)

    @property
    def compared(self) -> int:
        return self.objects - sum(finding.state in _NOT_COMPARED for finding in self.findings)

    @property
    def is_examined(self) -> bool:
        return self.compared > 0 or self.objects == 0

    @property
    def drifted(self) -> bool:
        return any(finding.is_drift for finding in self.findings)

    @property
    def is_sound(self) -> bool:
        return self.status == "deployed" and not self.drifted


def compared(
    record: Record, live: Live, refusals: list[ApiRefusal], rules: Sequence[Rule] = ()
) -> Release:
    """What the cluster would not show joins `refusals`."""
    content, (home, name) = record.content(), record.release
    declared = [] if record.status == "uninstalling" else declared_objects(content)
    installed = installed_at(content, record.holder)
    findings: list[Finding] = []
    notes = [] if declared or record.status != "deployed" else [Note("no-objects", _NO_OBJECTS)]
    for item in declared:
        where = _where(item, home)
        try:
            version = _served_version(item, live)
            if version and not live.is_namespaced(version, item.kind):
                where = item.kind, "", where[2]
            found = live.find(version, *where) if version else None
            findings += _findings(item, version, found, where, record, live, rules)
        except NotServed:
            detail = f"not compared: the cluster does not serve this kind in {item.apiVersion}"
            findings.append(Finding(*where, "not-served", detail=detail))
        except ApiRefusal as refusal:
            refusals.append(refusal)
            detail = f"not compared: the API server answered {refusal.status}"
            findings.append(Finding(*where, "unreadable", detail=detail))
        else:
            if found and record.status == "deployed" and item.apiVersion in {"v1", "apps/v1"}:
                notes += no_ready_pod(item.kind, found, live)
                notes += older_claims(item.kind, found, live, installed)
    state = record.revision, record.status, record.written_at
    return Release(home, name, *state, findings, record.store, len(declared), notes)


def _where(item: Fields, home: str) -> _Where:
    name = item.metadata.get("name") or item.metadata.get("generateName", "")
    return item.kind, str(item.metadata.get("namespace") or home), str(name)


def _served_version(item: Fields, live: Live) -> str | None:
    """None for a custom resource whose definition is gone, which took its objects with it."""
    with suppress(NotServed):
        live.is_namespaced(item.apiVersion, item.kind)
        return str(item.apiVersion)
    group = item.apiVersion.rpartition("/")[0]
    others = live.versions(group) if group else []
    for version in others:
        with suppress(NotServed):
            live.is_namespaced(version, item.kind)
            return version
    if "." not in group or (others and group.endswith(".k8s.io")):
        raise NotServed  # Kubernetes has retired it, or moved it to another group
    return None


def _findings(
    item: Fields,
    version: str | None,
    found: Fields | None,
    where: _Where,
    record: Record,
    live: Live,
    rules: Sequence[Rule],
) -> Iterator[Finding]:
    if not version:
        yield Finding(*where, "missing", detail="missing, and so is the definition of its kind")
    elif not item.metadata.get("name"):
        yield Finding(*where, "unnamed", detail="not compared: the server chose its name")
    elif found is None or "deletionTimestamp" in found.metadata:
        if not _removes_itself(item):
            yield Finding(*where, "missing", detail="being deleted" if found else "missing")
    elif all(owner := _owner(found)) and owner != record.release:
        yield Finding(*where, "taken", detail=f"now belongs to the release {'/'.join(owner)}")
    elif version != item.apiVersion:
        raise NotServed  # it exists, but another version has other fields
    else:
        deployed_at = record.written_at if record.status == "deployed" else ""
        schema = live.schema(version, item.kind)
        if changes := differences(item, found, deployed_at, schema, rules):
            yield Finding(*where, "differs", changes)


def _removes_itself(item: Fields) -> bool:
    match item:
        case {"kind": "Job", "spec": {"ttlSecondsAfterFinished": int()}}:
            return True
    return False


def _owner(item: Fields) -> tuple[str, ...]:
    return tuple(item.metadata.get("annotations", {}).get(key, "") for key in _OWNER)
