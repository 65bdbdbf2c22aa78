"""How far a rollout has come.

The Deployment says when a rollout begins and how it ends, and its ReplicaSets give the steps. The
two watches may lag each other, so an end counts only once both tell of it.
"""

from typing import Literal

from kindlab.drive.objects import Fields
from kindlab.drive.rollout_states import REVISION, State


class Rollout:
    """What is known so far."""

    def __init__(self, deployment: Fields, state: State) -> None:
        self.deployment, self.state = deployment, state
        self._first_revision = _revision(deployment)
        self.has_begun = self.is_partial = _is_under_way(deployment)
        self._most, self._fewest = state.desired, state.available

    def see_deployment(self, deployment: Fields) -> None:
        self.deployment = deployment
        is_revised = _revision(deployment) != self._first_revision and not _is_paused(deployment)
        self.has_begun |= is_revised or _is_under_way(deployment)

    def see_state(self, state: State) -> None:
        self.state = state
        if self.has_begun or self._newest_revision != self._first_revision:
            self._most = max(self._most, state.desired)
            self._fewest = min(self._fewest, state.available)
        else:  # scaling while we wait is no part of the rollout
            self._most, self._fewest = state.desired, state.available

    @property
    def idleness(self) -> Literal["waiting", "paused"] | None:
        """Why nothing is happening, if the controller has seen the Deployment as it is."""
        if not _is_observed(self.deployment):
            return None
        if _is_paused(self.deployment):
            return "paused"
        return None if self.has_begun else "waiting"

    @property
    def is_stalled(self) -> bool:
        progress = _progress(self.deployment)
        # After an undo, the condition may still be about the revision that was left.
        left = self.state.replica_sets[:-1]
        return (
            self._agrees
            and progress.get("reason") == "ProgressDeadlineExceeded"
            and not any(f'"{each.name}"' in progress.message for each in left)
        )

    @property
    def is_complete(self) -> bool:
        if not (self._agrees and _is_complete(self.deployment)):
            return False
        counts = [(each.desired, each.available) for each in self.state.replica_sets]
        wanted = self.deployment.spec.replicas
        return counts == [(0, 0)] * (len(counts) - 1) + [(wanted, wanted)]

    @property
    def finished_at(self) -> str | None:
        return _progress(self.deployment).get("lastUpdateTime")

    @property
    def extremes(self) -> tuple[int | None, int | None]:
        """The most pods and the fewest available ones."""
        return (self._most, self._fewest) if self.has_begun else (None, None)

    @property
    def revision(self) -> int:
        return _revision(self.deployment)

    @property
    def newest_replica_set(self) -> str:
        return self.state.replica_sets[-1].name if self.state.replica_sets else ""

    @property
    def _agrees(self) -> bool:
        return _is_observed(self.deployment) and self._newest_revision == self.revision

    @property
    def _newest_revision(self) -> int:
        return max((each.revision for each in self.state.replica_sets), default=0)


def _revision(deployment: Fields) -> int:
    return int(deployment.metadata.get("annotations", {}).get(REVISION, 0))


def _progress(deployment: Fields) -> Fields:
    conditions = deployment.status.get("conditions", [])
    return next((each for each in conditions if each.type == "Progressing"), Fields())


def _is_paused(deployment: Fields) -> bool:
    return bool(deployment.spec.get("paused"))


def _is_observed(deployment: Fields) -> bool:
    return bool(deployment.status.get("observedGeneration", 0) >= deployment.metadata.generation)


def _is_complete(deployment: Fields) -> bool:
    counts = ("replicas", "updatedReplicas", "availableReplicas")
    return all(deployment.status.get(count, 0) == deployment.spec.replicas for count in counts)


def _is_under_way(deployment: Fields) -> bool:
    """Scaling, or the loss of a pod, leaves a Deployment incomplete too, and is no rollout."""
    if _is_paused(deployment) or not _is_observed(deployment) or _is_complete(deployment):
        return False
    status = deployment.status
    has_old_pods = status.get("updatedReplicas", 0) < status.get("replicas", 0)
    return has_old_pods or _progress(deployment).get("reason") != "NewReplicaSetAvailable"
