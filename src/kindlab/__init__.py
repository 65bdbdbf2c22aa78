"""What a lab imports. Everything else comes to an experiment as a pytest fixture."""

from kindlab.claims.claim import Control, Erratum, claim
from kindlab.drive.objects import condition, is_ready, names, pod_state
from kindlab.drive.rollout_model import predict

__all__ = ["Control", "Erratum", "claim", "condition", "is_ready", "names", "pod_state", "predict"]
