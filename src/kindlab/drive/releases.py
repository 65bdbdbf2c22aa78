"""Reads Helm's release records from their Secrets, which takes no Helm and writes nothing."""

import base64
import gzip

from kindlab.drive.api import Api
from kindlab.drive.objects import Fields, from_json
from kindlab.errors import EnvironmentFailure


def revisions(api: Api, name: str) -> list[Fields]:
    """Oldest first."""
    secrets = api.all("secrets", f"owner=helm,name={name}")
    return sorted(map(decoded, secrets), key=lambda release: release.version)


def decoded(secret: Fields) -> Fields:
    try:
        return Fields(
            from_json(gzip.decompress(base64.b64decode(base64.b64decode(secret.data.release))))
        )
    except (ValueError, OSError, EOFError, AttributeError):
        where = f"{secret.metadata.namespace}/{secret.metadata.name}"
        raise EnvironmentFailure(f"The Secret {where} holds no Helm release.") from None
