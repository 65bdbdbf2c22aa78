"""`kindlab setup` and `kindlab prefetch`: getting things ahead of a run."""

from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

from kindlab.cli.common import (
    AsJson,
    Flags,
    Labs,
    Selection,
    console,
    print_json,
    say,
    with_settings,
)
from kindlab.cluster.preparation import Preparation
from kindlab.host import engine
from kindlab.plugin import catalogue
from kindlab.plugin.options import check_early
from kindlab.report.terminal import show_environment
from kindlab.settings import SUPPLY, Settings
from kindlab.supply.supplier import Supplier


@with_settings(*SUPPLY)
def setup(flags: Flags, labs: Labs = None, as_json: AsJson = False) -> None:
    """Get kind, kubectl and Helm, and make sure of a container engine."""
    supplier = Supplier(Settings.load(flags, labs))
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
    """Fill the cache, so that --offline works. A --chart is kept for later runs."""
    supplier = Supplier(Settings.load(flags, labs))
    check_early(supplier, None)
    chosen = catalogue.chosen(supplier.settings, selection or [])[0]
    chosen.check_loaded()
    for name in supplier.settings.chart_choices:
        supplier.chart_source(name).keep(supplier.chart(name))
    with supplier.cache.scratch("prefetching") as scratch, ExitStack() as cleanup:
        preparation = Preparation(supplier, scratch, cleanup)
        # For the whole course, also all that `kindlab up` would fetch.
        is_whole = not selection and supplier.settings.labs in {None, supplier.course.labs}
        of_up = supplier.course.own.says.cluster.needs if is_whole else []
        wanted = [supplier.course.needs.with_implied([need, "pods"]) for need in of_up]
        preparation.fetch([*(claim.all_needs for claim in chosen.claims), *wanted])
    preparation.raise_failures()
    supplier.remember_source()
    lacking = preparation.lacking
    if as_json:
        print_json({"environment": preparation.environment, "lacking": lacking})
        return
    show_environment(console, preparation.environment)
    for reason in lacking:
        say(f"Some claims will be blocked: {reason}", "yellow")
    say(f"The cache in {supplier.cache.root} is ready.")
