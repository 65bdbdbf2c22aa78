"""Every release and claim of a namespace, or of the cluster."""

from dataclasses import dataclass, field

from kindlab.drift import volumes
from kindlab.drift.live import RELEASE_RECORD, Live
from kindlab.drift.manifest import UnreadableRecord
from kindlab.drift.releases import Release, compared
from kindlab.drive.api import Api, ApiRefusal
from kindlab.drive.objects import Fields
from kindlab.errors import EnvironmentFailure


@dataclass
class Survey:
    releases: list[Release] = field(default_factory=list)
    orphans: list[volumes.Orphan] = field(default_factory=list)
    failures: list[EnvironmentFailure] = field(default_factory=list)  # each left a gap in it

    @property
    def is_clean(self) -> bool:
        return not self.orphans and all(release.is_sound for release in self.releases)


def survey(api: Api) -> Survey:
    found, live, refusals = Survey(), Live(api), list[ApiRefusal]()
    for secret in _latest_records(api):
        try:
            found.releases.append(compared(secret, live, refusals))
        except UnreadableRecord as failure:
            found.failures.append(failure)
    try:
        found.orphans = volumes.orphans(live)
    except ApiRefusal as refusal:
        refusals.append(refusal)
    found.failures += dict.fromkeys(refusals)
    return found


def examine(api: Api, name: str) -> Release | None:
    """One release, in full or not at all."""
    refusals = list[ApiRefusal]()
    found = [compared(s, Live(api), refusals) for s in _latest_records(api, f",name={name}")]
    if refusals:
        raise refusals[0]
    return found[0] if found else None


def _latest_records(api: Api, narrowed: str = "") -> list[Fields]:
    """Chosen by their labels, so that no history is fetched or unpacked."""
    secrets = api.all("secrets", f"owner=helm,name,version,status,status!=superseded{narrowed}")
    records = [
        secret
        for secret in secrets
        if secret.type == RELEASE_RECORD and secret.metadata.labels.version.isdecimal()
    ]
    records.sort(key=lambda secret: int(secret.metadata.labels.version))
    latest = {(s.metadata.namespace, s.metadata.labels.name): s for s in records}
    return [s for _, s in sorted(latest.items()) if s.metadata.labels.status != "uninstalled"]
