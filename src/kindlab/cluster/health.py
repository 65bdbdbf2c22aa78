"""Tells a cluster that contradicts a lesson from one that has stopped working."""

from kindlab.drive.api import Api
from kindlab.drive.failures import Absent
from kindlab.drive.objects import condition, from_json
from kindlab.errors import EnvironmentFailure

_TIMEOUTS = (3, 10)


def sickness(api: Api) -> str:
    """What is wrong with the cluster, or nothing."""

    def read(path: str) -> bytes:
        return api.request("GET", path, accept="*/*", timeouts=_TIMEOUTS)

    try:
        read("/readyz")
        for node in from_json(read("/api/v1/nodes"))["items"]:
            if (ready := condition(node, "Ready")).status != "True":
                return f"The node is not ready: {ready.get('message')}"
            # The node's condition lags a dead kubelet by most of a minute.
            read(f"/api/v1/nodes/{node.metadata.name}/proxy/healthz")
        for component in from_json(read("/api/v1/componentstatuses"))["items"]:
            if component.conditions[0].status != "True":
                return f"The cluster's {component.metadata.name} is down."
    except (EnvironmentFailure, Absent) as failure:
        return str(failure)
    return ""
