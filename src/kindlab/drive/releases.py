"""Reads the records in which Helm keeps its releases, which takes no Helm and writes nothing."""

import base64
import gzip
import zlib

from kindlab.drive.api import Api, ApiRefusal
from kindlab.drive.objects import Fields, from_json
from kindlab.errors import EnvironmentFailure

# The kinds that can hold a record, Helm's default first. HELM_DRIVER chooses between them.
STORES = {"secrets": "Secret", "configmaps": "ConfigMap"}
_GZIP = b"\x1f\x8b\x08"


def revisions(api: Api, name: str) -> list[Fields]:
    """Oldest first, from the first store that has any."""
    for store in STORES:
        try:
            records = api.all(store, f"owner=helm,name={name}")
        except ApiRefusal as refusal:
            if store == "secrets" or refusal.status != 403:
                raise
            break
        if found := [decoded(record, store) for record in records if is_record(record)]:
            return sorted(found, key=lambda release: release.version)
    return []


def is_record(item: Fields) -> bool:
    """Anybody may label an object owner=helm, but Helm finds a revision by its name."""
    return bool(item.metadata.name.startswith("sh.helm.release.v1."))


def decoded(record: Fields, store: str = "secrets") -> Fields:
    try:
        packed = base64.b64decode(record["data"]["release"])
        if store == "secrets":  # which encode their values once more
            packed = base64.b64decode(packed)
        release = from_json(gzip.decompress(packed) if packed.startswith(_GZIP) else packed)
    except (ValueError, OSError, EOFError, KeyError, zlib.error):
        release = None
    if not isinstance(release, Fields):
        where = f"{record.metadata.namespace}/{record.metadata.name}"
        raise EnvironmentFailure(f"The {STORES[store]} {where} holds no Helm release.")
    return release
