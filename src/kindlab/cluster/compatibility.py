"""Refuses a node that cannot run here, before anything is downloaded for it."""

from kindlab.errors import Unavailable, either
from kindlab.host import machine
from kindlab.host.engine import Engine, survey
from kindlab.supply.supplier import Supplier
from kindlab.supply.versions import numbers


def check(supplier: Supplier, engine: Engine | None) -> None:
    supplier.check_source_has_line()
    family = supplier.course.topology.networking.get("ipFamily", "ipv4")
    if family != "ipv4" and supplier.source.name == "packages":
        raise Unavailable(
            f"The course's kind config has ipFamily {family}, and assembled nodes have only IPv4.",
            "Use --sources upstream.",
        )
    if engine:
        _check_engine(supplier, engine)


def check_early(supplier: Supplier) -> None:
    """As much of `check` as takes no network, and no time for the lines that run anywhere."""
    if supplier.settings.sources == "packages":
        supplier.check_source_has_line()
    if _needs_cgroup_v2(supplier.node_pin.version):
        working = (found for found in survey(supplier.settings) if isinstance(found, Engine))
        if engine := next(working, None):
            _check_engine(supplier, engine)


def _check_engine(supplier: Supplier, engine: Engine) -> None:
    if _needs_cgroup_v2(supplier.node_pin.version) and engine.cgroup_version < 2:
        older = [n for n, pin in supplier.pins.nodes.items() if not _needs_cgroup_v2(pin.version)]
        raise Unavailable(
            f"Kubernetes {supplier.choices['kubernetes']} cannot run here: from 1.35 on the "
            f"kubelet needs cgroup v2, and {engine.product} runs on cgroup v1.",
            f"Use --kubernetes {either(older)}, or boot with systemd.unified_cgroup_hierarchy=1.",
        )
    if engine.architecture not in {None, machine.architecture()}:
        raise Unavailable(
            f"{engine.product} runs {engine.architecture} containers, and this machine is "
            f"{machine.architecture()}. kind cannot run a node under emulation.",
            f"Use an engine for {machine.architecture()}.",
        )


def _needs_cgroup_v2(version: str) -> bool:
    return numbers(version) >= (1, 35)
