"""Every release and claim of a namespace, or of the cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from kindlab.drift import records, volumes
from kindlab.drift.ignoring import Rule
from kindlab.drift.live import Live
from kindlab.drift.manifest import UnreadableRecord
from kindlab.drift.notes import Note
from kindlab.drift.releases import Release, compared
from kindlab.drive.api import Api, ApiRefusal
from kindlab.drive.releases import STORES
from kindlab.errors import EnvironmentFailure, UsageError

# Each value of HELM_DRIVER that Helm accepts, with its store if that is in the cluster.
_DRIVERS = {
    "": "secrets",
    "secret": "secrets",
    "secrets": "secrets",
    "configmap": "configmaps",
    "configmaps": "configmaps",
    "memory": None,
    "sql": None,
}


@dataclass
class Survey:
    releases: list[Release] = field(default_factory=list)
    orphans: list[volumes.Orphan] = field(default_factory=list)
    failures: list[EnvironmentFailure] = field(default_factory=list)  # each left a gap in it
    notes: list[Note] = field(default_factory=list)
    stores: list[str] = field(default_factory=list)  # those in which it could look for releases

    @property
    def is_clean(self) -> bool:
        """Whether nothing was found, which says little unless something was examined."""
        return not self.orphans and all(release.is_sound for release in self.releases)

    @property
    def is_examined(self) -> bool:
        return any(release.is_examined for release in self.releases)


def survey(api: Api, rules: Sequence[Rule] = (), driver: str = "") -> Survey:
    """`driver` is HELM_DRIVER. Both stores are read whatever it says, and its own must be."""
    found, live, refusals = Survey(), Live(api), list[ApiRefusal]()
    for record in _records(api, driver, found):
        try:
            found.releases.append(compared(record, live, refusals, rules))
        except UnreadableRecord as failure:
            found.failures.append(failure)
    try:
        found.orphans = volumes.orphans(live)
    except ApiRefusal as refusal:
        refusals.append(refusal)
    found.failures += dict.fromkeys(refusals)
    found.notes += _unused(rules, found.releases)
    return found


def examine(api: Api, name: str) -> Release | None:
    """One release, in full or not at all."""
    latest = (record for store in STORES for record in records.current(api, store, name))
    if not (record := next(latest, None)) or record.status == "uninstalled":
        return None
    refusals = list[ApiRefusal]()
    release = compared(record, Live(api), refusals)
    if refusals:
        raise refusals[0]
    return release


def store_of(driver: str) -> str | None:
    if driver not in _DRIVERS:
        fix = "Unset it, or set it to secret, configmap, sql or memory."
        raise UsageError(f"HELM_DRIVER is {driver!r}, which Helm does not accept.", fix)
    return _DRIVERS[driver]


def _records(api: Api, driver: str, found: Survey) -> list[records.Record]:
    if not (chosen := store_of(driver)):
        cause = (
            f"HELM_DRIVER is {driver}, and the releases that Helm keeps there were not examined."
        )
        fix = "For those, give the output of `helm get manifest` to `kubectl diff`."
        found.failures.append(EnvironmentFailure(cause, fix))
    listed = []
    for store, kind in STORES.items():
        try:
            listed += records.installed(api, store)
            found.stores.append(store)
        except ApiRefusal as refusal:
            if store == chosen or refusal.status != 403:
                raise
            text = f"You may not list {kind}s, so any release stored in them was not examined."
            found.notes.append(Note("not-examined", text))
    return sorted(listed, key=lambda record: record.release)


def _unused(rules: Sequence[Rule], releases: list[Release]) -> list[Note]:
    used = {
        text
        for release in releases
        for finding in release.findings
        for difference in finding.differences
        for text in difference.ignored_by
    }
    unused = dict.fromkeys(rule.text for rule in rules if rule.text not in used)
    return [Note("unused-rule", f"--ignore '{text}' matched no difference.") for text in unused]
