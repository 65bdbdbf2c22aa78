"""Finds the latest revision of each release, by labels, so that no history is unpacked."""

from dataclasses import dataclass

from kindlab.drift.manifest import UnreadableRecord
from kindlab.drift.owners import Owners
from kindlab.drive import releases
from kindlab.drive.api import Api
from kindlab.drive.objects import Fields
from kindlab.errors import EnvironmentFailure


@dataclass(frozen=True)
class Record:
    store: str
    holder: Fields  # the Secret or ConfigMap

    @property
    def release(self) -> tuple[str, str]:
        return self.holder.metadata.namespace, self.holder.metadata.labels.name

    @property
    def revision(self) -> int:
        return int(self.holder.metadata.labels.version)

    @property
    def status(self) -> str:
        return str(self.holder.metadata.labels.status)

    @property
    def written_at(self) -> str:
        """By the server's clock, like the times that it is compared with."""
        written = [manager.time for manager in Owners.of(self.holder).managers]
        return str(max([self.holder.metadata.creationTimestamp, *written]))

    def content(self) -> Fields:
        try:
            return releases.decoded(self.holder, self.store)
        except EnvironmentFailure as failure:
            raise UnreadableRecord(failure.cause) from None


def current(api: Api, store: str, name: str = "") -> list[Record]:
    """The latest revisions among those that are not superseded."""
    selector = "status!=superseded" + (f",name={name}" if name else "")
    return _latest(api, store, selector, metadata_only=False)


def installed(api: Api, store: str) -> list[Record]:
    """Also the releases that are left with only superseded revisions, as by a deleted record."""
    found = {record.release: record for record in current(api, store)}
    for old in _latest(api, store, "status=superseded", metadata_only=True):
        if old.release not in found:
            namespace, _ = old.release
            if holder := api.within(namespace).find(store, old.holder.metadata.name):
                found[old.release] = Record(store, holder)
    return [record for record in found.values() if record.status != "uninstalled"]


def _latest(api: Api, store: str, selector: str, metadata_only: bool) -> list[Record]:
    listed = api.all(
        store, f"owner=helm,name,version,status,{selector}", metadata_only=metadata_only
    )
    records = [
        Record(store, holder)
        for holder in listed
        if releases.is_record(holder) and holder.metadata.labels.version.isdecimal()
    ]
    records.sort(key=lambda record: record.revision)
    return list({record.release: record for record in records}.values())
