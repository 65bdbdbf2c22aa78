"""What a lab imports. Everything else comes to an experiment as a pytest fixture."""

from importlib import import_module
from typing import TYPE_CHECKING

from kindlab.claims.claim import Control, Erratum, claim
from kindlab.drive.failures import Absent
from kindlab.drive.objects import Fields, condition, from_yaml, is_ready, names, pod_state
from kindlab.drive.rollout_model import predict
from kindlab.drive.rollout_model import resolve as rollout_bounds
from kindlab.errors import EnvironmentFailure, UsageError

__all__ = [
    "Absent",
    "Control",
    "EnvironmentFailure",
    "Erratum",
    "Fields",
    "UsageError",
    "claim",
    "condition",
    "from_yaml",
    "is_ready",
    "names",
    "pod_state",
    "predict",
    "rollout_bounds",
]

# Every command imports this package, so these load on first use. `import *` would load them all,
# which is why they are not in __all__.
_LAZY = {
    "Api": "kindlab.drive.api",
    "AsWritten": "kindlab.claims.observation",
    "ChartFile": "kindlab.drive.chart_file",
    "ChartRepository": "kindlab.drive.chart_repository",
    "Demo": "kindlab.drive.demo",
    "Evidence": "kindlab.drive.evidence",
    "Helm": "kindlab.drive.helm",
    "InstallContext": "kindlab.cluster.addons",
    "Internet": "kindlab.drive.internet",
    "Job": "kindlab.drive.shell",
    "Kubectl": "kindlab.drive.kubectl",
    "Nodes": "kindlab.cluster.nodes",
    "Output": "kindlab.drive.shell",
    "Shell": "kindlab.drive.shell",
    "Timeline": "kindlab.drive.recording",
    "Wait": "kindlab.drive.waits",
    "selector_of": "kindlab.drive.rollout_states",
}

if TYPE_CHECKING:
    from kindlab.claims.observation import AsWritten as AsWritten
    from kindlab.cluster.addons import InstallContext as InstallContext
    from kindlab.cluster.nodes import Nodes as Nodes
    from kindlab.drive.api import Api as Api
    from kindlab.drive.chart_file import ChartFile as ChartFile
    from kindlab.drive.chart_repository import ChartRepository as ChartRepository
    from kindlab.drive.demo import Demo as Demo
    from kindlab.drive.evidence import Evidence as Evidence
    from kindlab.drive.helm import Helm as Helm
    from kindlab.drive.internet import Internet as Internet
    from kindlab.drive.kubectl import Kubectl as Kubectl
    from kindlab.drive.recording import Timeline as Timeline
    from kindlab.drive.rollout_states import selector_of as selector_of
    from kindlab.drive.shell import Job as Job
    from kindlab.drive.shell import Output as Output
    from kindlab.drive.shell import Shell as Shell
    from kindlab.drive.waits import Wait as Wait
else:  # out of a type checker's sight, or it would accept any name

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_LAZY[name]), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})
