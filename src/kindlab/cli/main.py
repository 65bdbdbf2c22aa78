"""The `kindlab` command, and the one place where errors and signals become exit statuses."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from kindlab.cli import (
    clusters,
    doctor,
    drift,
    follow,
    learn,
    listing,
    new,
    nightly,
    predict,
    prefetch,
    report,
    run,
)
from kindlab.cli.common import errors, say
from kindlab.errors import KindlabError
from kindlab.host import progress
from kindlab.host.signals import Interrupts
from kindlab.report.live import LiveDisplay

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(run.run)
app.command("list")(listing.list_claims)
app.command()(doctor.doctor)
app.command()(prefetch.setup)
app.command()(prefetch.prefetch)
app.command()(clusters.up)
app.command()(clusters.down)
app.command()(clusters.clean)
app.add_typer(report.app, name="report", rich_help_panel="Maintainers")
app.command("tasks", rich_help_panel="Learners")(learn.list_tasks)
for command in (learn.start, learn.check, learn.hint, learn.solve, learn.finish):
    app.command(rich_help_panel="Learners")(command)
app.command(rich_help_panel="Learners")(drift.drift)
app.command(rich_help_panel="Learners")(follow.follow)
app.command(rich_help_panel="Learners")(predict.predict)
app.command(rich_help_panel="Maintainers")(new.new)
app.add_typer(nightly.app, name="nightly", rich_help_panel="Maintainers")


def _show_version(asked: bool) -> None:
    if asked:
        say(f"kindlab {version('kindlab')}")
        raise typer.Exit


@app.callback()
def _kindlab(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Runs the claims of Kubernetes lessons as experiments on a real kind cluster."""


def main() -> None:
    interrupts = Interrupts()
    try:
        with interrupts.handled(), progress.shown_on(LiveDisplay(errors)):
            app(prog_name="kindlab")
    except KindlabError as error:
        say(f"kindlab: {error.cause}", "red", errors)
        if error.fix:
            say(error.fix, on=errors)
        sys.exit(error.exit_status)
    except OSError as error:
        say(f"kindlab: {error}", "red", errors)
        sys.exit(KindlabError.exit_status)
    finally:
        if interrupts.exit_status:
            sys.exit(interrupts.exit_status)
