"""`kindlab up`, `down` and `clean`."""

import shlex
import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from kindlab.claims.needs import with_implied
from kindlab.cli.common import (
    AsJson,
    Flags,
    console,
    errors,
    print_json,
    say,
    with_settings,
)
from kindlab.cluster import cleaning, user_kubeconfig
from kindlab.cluster.preparation import Preparation
from kindlab.errors import KindlabError
from kindlab.report.terminal import show_environment
from kindlab.settings import SUPPLY, Settings
from kindlab.supply.supplier import Supplier

_DEFAULT_NAME = "kindlab"
# Apart, so that the cluster comes up with whichever of them can be had.
_FOR_THE_LESSONS = (["pods"], ["pods", "chart"], ["gateway-api"])


@with_settings("cluster_name", *SUPPLY)
def up(
    flags: Flags,
    kubeconfig: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write its kubeconfig to this file.")
    ] = None,
    argocd: Annotated[bool, typer.Option("--argocd", help="Also run Argo CD in it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Create a cluster that stays, with the lessons' images in it, and say how to reach it."""
    settings = Settings.load(flags)
    name = settings.cluster_name or _DEFAULT_NAME
    supplier = Supplier(replace(settings, cluster_name=name, keep_cluster=True))
    if kubeconfig:
        kubeconfig = kubeconfig.expanduser()
        user_kubeconfig.check_free(kubeconfig, name)
    with supplier.cache.scratch(f"bringing up {name}") as scratch, ExitStack() as cleanup:
        preparation = Preparation(supplier, scratch, cleanup)
        try:
            wanted = [*_FOR_THE_LESSONS, *([["argocd"]] if argocd else [])]
            preparation.prepare([with_implied(needs) for needs in wanted])
            preparation.raise_failures()
            config, tools = user_kubeconfig.provide(preparation.prepared, kubeconfig)
        except (KindlabError, KeyboardInterrupt):
            if preparation.prepared.cluster:
                resume = settings.command("up", name)
                say(f"The cluster {name} stays. `{resume}` resumes; `down` deletes.", on=errors)
            raise
    lacking = [obstacle.reason for obstacle in preparation.prepared.obstacles.values()]
    if as_json:
        access = {"name": name, "kubeconfig": config, "tools": tools}
        print_json(access | {"environment": preparation.environment, "lacking": lacking})
        return
    show_environment(console, preparation.environment)
    for reason in lacking:
        say(f"Left out: {reason}", "yellow")
    say(f"\nThe cluster {name} is up. To use it, with its kubectl and Helm:")
    say(f"  export KUBECONFIG={shlex.quote(str(config))}")
    say(f'  export PATH={shlex.quote(str(tools))}:"$PATH"')
    if chart := preparation.prepared.chart:
        say(f"Where traefik/traefik is out of reach, this is its chart {chart.version}:")
        say(f"  {shlex.quote(str(shutil.copyfile(chart.archive, tools.parent / 'traefik.tgz')))}")
    say(f"To delete it: {settings.command('down', name)}")


@with_settings("cluster_name", "cache", "engine")
def down(flags: Flags, as_json: AsJson = False) -> None:
    """Delete a cluster that kindlab made."""
    settings = Settings.load(flags)
    name = settings.cluster_name or _DEFAULT_NAME
    deleted = cleaning.delete_named(Supplier(settings), name)
    if as_json:
        print_json({"name": name, "deleted": deleted})
    else:
        say(f"Deleted the cluster {name}." if deleted else f"There is no cluster named {name}.")


@with_settings("cache", "engine")
def clean(
    flags: Flags,
    everything: Annotated[
        bool, typer.Option("--all", help="Also kept clusters, and node images in the engine.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Remove what killed runs left behind."""
    outcome = cleaning.clean(Supplier(Settings.load(flags)), everything)
    if as_json:
        print_json(vars(outcome))
        return
    for thing in outcome.removed:
        say(f"Removed {thing}.")
    for thing in outcome.left:
        say(f"Left {thing}.")
    if not outcome.removed:
        say("Nothing to clean.")
