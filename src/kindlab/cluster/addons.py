"""What is installed into a cluster once, for all the experiments that need it."""

from collections.abc import Callable
from dataclasses import dataclass

from kindlab.drive.api import Api
from kindlab.drive.kubectl import Kubectl
from kindlab.drive.waits import Wait
from kindlab.host import progress
from kindlab.supply.supplier import Supplier


@dataclass(frozen=True)
class Site:
    """What an add-on is installed with."""

    supplier: Supplier
    kubectl: Kubectl
    api: Api


def wait_for_node(site: Site) -> None:
    def taints() -> list[str]:
        (node,) = site.api.all("nodes")
        return [taint.key for taint in node.spec.get("taints", [])]

    if taints():
        with progress.step("Waiting until the node takes pods"):
            Wait(site.api).until("the node has no taint", taints, equals=[])


def install_gateway_api(site: Site) -> None:
    files = [word for file in site.supplier.bundle("gateway-api") for word in ("-f", str(file))]
    with progress.step("Installing the Gateway API's CRDs"):
        # Server-side, since the larger ones overflow kubectl's last-applied annotation.
        applied = site.kubectl("apply --server-side -o name", *files).stdout.split()
        for kind, _, name in (line.partition("/") for line in applied):
            if kind.startswith("customresourcedefinition"):
                Wait(site.api).condition("customresourcedefinitions", name, "Established")


# By need, in the order of installation.
ADDONS: dict[str, Callable[[Site], None]] = {
    "pods": wait_for_node,
    "gateway-api": install_gateway_api,
}
