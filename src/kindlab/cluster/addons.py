"""What is installed into a cluster once, for all the experiments that need it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from string import Template

from kindlab.cluster.namespaces import GATEWAY_CLASSES
from kindlab.drive import argocd
from kindlab.drive.api import Api
from kindlab.drive.git_server import GitServer
from kindlab.drive.kubectl import Kubectl
from kindlab.drive.objects import is_ready
from kindlab.drive.waits import Wait
from kindlab.errors import EnvironmentFailure, Unavailable
from kindlab.host import progress
from kindlab.resources import MANIFESTS
from kindlab.supply.cache import fingerprint
from kindlab.supply.registry import Reference
from kindlab.supply.supplier import Supplier

_ARGOCD = MANIFESTS / "argocd"


@dataclass(frozen=True)
class InstallContext:
    """What an add-on is installed with."""

    supplier: Supplier
    kubectl: Kubectl
    api: Api
    folder: Path  # the cluster's

    def receipt(self, *inputs: object) -> Path:
        """A file that exists once an add-on has been installed from exactly these inputs."""
        return self.folder / f"installed-{fingerprint(*inputs)}"


def wait_for_node(context: InstallContext) -> None:
    def taints() -> list[str]:
        (node,) = context.api.all("nodes")
        return [taint.key for taint in node.spec.get("taints", [])]

    if taints():
        with progress.step("Waiting until the node takes pods"):
            Wait(context.api).until("the node has no taint", taints, equals=[])


def install_gateway_api(context: InstallContext) -> None:
    files = context.supplier.bundle("gateway-api")
    receipt = context.receipt(files)
    if not (receipt.exists() and context.api.find("customresourcedefinitions", GATEWAY_CLASSES)):
        with progress.step("Installing the Gateway API's CRDs"):
            _install_crds(context, files)
        receipt.touch()


def argocd_crds(supplier: Supplier) -> list[Path]:
    try:
        return supplier.bundle("argo-cd")
    except Unavailable:
        pinned = supplier.pins.bundles["argo-cd"].version
        supplier.substitute("Argo CD's CRDs", pinned, "minimal ones", "not to be had here")
        return [_ARGOCD / "minimal-crds.yaml"]


def install_argocd(context: InstallContext) -> None:
    api = context.api.within(argocd.NAMESPACE)
    existing = api.find("namespaces", argocd.NAMESPACE)
    if existing and existing.metadata.labels.get("app.kubernetes.io/managed-by") != "kindlab":
        raise EnvironmentFailure(
            f"This cluster has a namespace {argocd.NAMESPACE} that kindlab did not make.",
            "Run without --cluster-name, on a cluster of its own.",
        )
    pins = context.supplier.pins.images
    images = {name: Reference.parse(pins[name].image).full_name for name in ("argocd", "redis")}
    manifests = Template((_ARGOCD / "argocd.yaml").read_text()).substitute(images)
    crds = argocd_crds(context.supplier)
    receipt = context.receipt(crds, manifests)
    if receipt.exists() and [is_ready(pod) for pod in api.pods()] == [True, True]:
        return
    with progress.step("Starting Argo CD"):
        _install_crds(context, crds)
        context.kubectl("apply --server-side -f -", stdin=manifests)
        context.kubectl(f"rollout status deployments -n {argocd.NAMESPACE} --timeout=3m")
        # DNS and the Service come up by themselves, some seconds after the pods.
        GitServer(context.kubectl).wait_until_reachable(Wait(api))
    receipt.touch()


def _install_crds(context: InstallContext, files: list[Path]) -> None:
    arguments = [word for file in files for word in ("-f", str(file))]
    # Server-side, since the larger ones overflow kubectl's last-applied annotation.
    applied = context.kubectl("apply --server-side -o name", *arguments).stdout.split()
    for kind, _, name in (line.partition("/") for line in applied):
        if kind.startswith("customresourcedefinition"):
            Wait(context.api).condition("customresourcedefinitions", name, "Established")


# By need, in the order of installation.
ADDONS: dict[str, Callable[[InstallContext], None]] = {
    "pods": wait_for_node,
    "gateway-api": install_gateway_api,
    "argocd": install_argocd,
}
# Where an add-on's pods run, whose health then bears on the claims with that need.
NAMESPACES = {"argocd": argocd.NAMESPACE}
