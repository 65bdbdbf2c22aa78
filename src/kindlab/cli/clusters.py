"""`kindlab up`, `down` and `clean`."""

import shlex
import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from kindlab import old_names
from kindlab.cli.common import (
    AsJson,
    Flags,
    Labs,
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
from kindlab.resources import BUILT_IN_COURSE
from kindlab.settings import SUPPLY, Settings
from kindlab.supply.supplier import Supplier


@with_settings("cluster_name", *SUPPLY)
def up(
    flags: Flags,
    kubeconfig: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write its kubeconfig to this file.")
    ] = None,
    need: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Also meet this need; may be repeated.")
    ] = None,
    old_switch: Annotated[bool, typer.Option(old_names.UP_SWITCH, hidden=True)] = False,
    labs: Labs = None,
    as_json: AsJson = False,
) -> None:
    """Create a cluster that stays, with the lessons' images in it, and say how to reach it."""
    settings = Settings.load(flags, labs)
    name = settings.cluster_name or user_kubeconfig.DEFAULT_NAME
    supplier = Supplier(replace(settings, cluster_name=name, keep_cluster=True))
    course = supplier.course
    wanted = [*course.own.says.cluster.needs, *(need or []), *[old_names.UP_NEED] * old_switch]
    for each in wanted:
        course.needs.check(each, "--need")
    if kubeconfig:
        kubeconfig = kubeconfig.expanduser()
        user_kubeconfig.check_free(kubeconfig, name)
    supplier.check_releases()
    with supplier.cache.scratch(f"bringing up {name}") as scratch, ExitStack() as cleanup:
        preparation = Preparation(supplier, scratch, cleanup)
        try:
            # Apart, so that the cluster comes up with whichever of them can be had.
            preparation.prepare([course.needs.with_implied([n, "pods"]) for n in ("pods", *wanted)])
            preparation.raise_failures()
            config, tools = user_kubeconfig.provide(preparation.prepared, kubeconfig)
        except (KindlabError, KeyboardInterrupt):
            if preparation.prepared.cluster:
                resume = settings.command("up", name)
                say(f"The cluster {name} stays. `{resume}` resumes; `down` deletes.", on=errors)
            raise
    lacking = preparation.lacking
    if as_json:
        access = {"name": name, "kubeconfig": config, "tools": tools}
        print_json(access | {"environment": preparation.environment, "lacking": lacking})
        return
    show_environment(console, preparation.environment)
    for reason in lacking:
        say(f"Left out: {reason}", "yellow")
    say(f"\nThe cluster {name} is up. To use it, with its kubectl and Helm:")
    assert preparation.prepared.cluster
    for line in user_kubeconfig.exports(preparation.prepared.cluster, config):
        say(f"  {line}")
    for title, chart in preparation.prepared.charts.items():
        if not supplier.pins.charts[title].path:
            copy = shutil.copyfile(chart.archive, tools.parent / f"{title}.tgz")
            say(f"Where its publisher is out of reach, this is the chart {title} {chart.version}:")
            say(f"  {shlex.quote(str(copy))}")
    if others := [n for n in course.own.says.needs if n not in preparation.prepared.installed]:
        say(f"The course's other needs come with --need: {', '.join(others)}")
    say(f"To delete it: {settings.command('down', name)}")


@with_settings("cluster_name", "cache", "engine")
def down(flags: Flags, as_json: AsJson = False) -> None:
    """Delete a cluster that kindlab made."""
    supplier = _of_no_course(flags)
    name = supplier.settings.cluster_name or user_kubeconfig.DEFAULT_NAME
    deleted = cleaning.delete_named(supplier, name)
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
    outcome = cleaning.clean(_of_no_course(flags), everything)
    if as_json:
        print_json(vars(outcome))
        return
    for thing in outcome.removed:
        say(f"Removed {thing}.")
    for thing in outcome.left:
        say(f"Left {thing}.")
    if not outcome.removed:
        say("Nothing to clean.")


def _of_no_course(flags: Flags) -> Supplier:
    """A slip in kindlab.toml must not keep anybody from deleting a cluster."""
    return Supplier(replace(Settings.load(flags), course=BUILT_IN_COURSE, chart=(), pins=None))
