"""`kindlab setup` and `kindlab prefetch`: getting things ahead of a run."""

from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

from kindlab.claims import catalogue
from kindlab.cli.common import SUPPLY, AsJson, Flags, Labs, console, print_json, say, with_settings
from kindlab.cli.listing import Selection, labs_folder
from kindlab.cluster.preparation import Preparation
from kindlab.host import engine
from kindlab.report.terminal import show_environment
from kindlab.settings import Settings
from kindlab.supply.supplier import Supplier


@with_settings(*SUPPLY)
def setup(flags: Flags, as_json: AsJson = False) -> None:
    """Get kind, kubectl and Helm, and make sure of a container engine."""
    supplier = Supplier(Settings.load(flags))
    tools = {"kind": supplier.kind, "kubectl": supplier.kubectl, "helm": supplier.helm}
    found = engine.find_or_install(supplier.settings)
    if as_json:
        described: dict[str, Any] = {name: asdict(tool) for name, tool in tools.items()}
        print_json({"tools": described, "engine": found.name})
    else:
        versions = ", ".join(f"{name} {tool.version}" for name, tool in tools.items())
        say(f"Ready: {versions}, {found.product} {found.version}")


@with_settings(*SUPPLY)
def prefetch(
    flags: Flags, selection: Selection = None, labs: Labs = None, as_json: AsJson = False
) -> None:
    """Fill the cache, so that --offline works. A --traefik-chart is kept for later runs."""
    supplier = Supplier(Settings.load(flags))
    entries = catalogue.select(catalogue.read(labs_folder(labs)), selection or [])
    if supplier.settings.traefik_chart:
        supplier.charts.keep(supplier.traefik_chart)
    with supplier.cache.scratch("prefetching") as scratch, ExitStack() as cleanup:
        preparation = Preparation(supplier, scratch, cleanup)
        preparation.fetch([entry.claim.all_needs for entry in entries])
    preparation.raise_failures()
    supplier.remember_source()
    lacking = [obstacle.reason for obstacle in preparation.bench.obstacles.values()]
    if as_json:
        print_json({"environment": preparation.environment, "lacking": lacking})
        return
    show_environment(console, preparation.environment)
    for reason in lacking:
        say(f"Some claims will be blocked: {reason}", "yellow")
    say(f"The cache in {supplier.cache.root} is ready.")
