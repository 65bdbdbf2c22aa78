"""Whether a pod stays up. One that crashes is ready between its crashes."""

from collections.abc import Collection

from kindlab.drive.objects import Fields
from kindlab.drive.rollout_problems import seconds_since

PROOF_SECONDS = 30


def unproven(pod: Fields, doubted: Collection[str] = ()) -> Fields | None:
    """The status of a container that has restarted, or is `doubted`, and has not lasted since."""
    for status in pod.status.get("containerStatuses", []):
        if status.restartCount or status.name in doubted:
            since = status.state.get("running", {}).get("startedAt")
            if not since or seconds_since(since) < PROOF_SECONDS:
                return Fields(status)
    return None
