"""Whether a pod stays up. One that crashes is ready between its crashes."""

from collections.abc import Collection
from datetime import UTC, datetime

from kindlab.drive.objects import Fields

PROOF_SECONDS = 30


def unproven(pod: Fields, doubted: Collection[str] = ()) -> Fields | None:
    """The status of a container that has restarted, or is `doubted`, and has not lasted since."""
    for status in pod.status.get("containerStatuses", []):
        if status.restartCount or status.name in doubted:
            since = status.state.get("running", {}).get("startedAt")
            age = since and (datetime.now(UTC) - datetime.fromisoformat(since)).total_seconds()
            if not age or age < PROOF_SECONDS:
                return Fields(status)
    return None
