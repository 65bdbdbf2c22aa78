"""The `kindlab` command, and the one place where errors and signals become exit statuses."""

import gc
import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from kindlab.cli.common import errors, say
from kindlab.errors import KindlabError
from kindlab.host import progress, signals, streams
from kindlab.report.live import LiveDisplay

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_LEARNERS, _MAINTAINERS = "Learners", "Maintainers"
# Where each command is defined, and its panel in the help.
_COMMANDS = {
    "init": ("init.init", None),
    "run": ("run.run", None),
    "plan": ("plan.plan", None),
    "list": ("listing.list_claims", None),
    "doctor": ("doctor.doctor", None),
    "setup": ("prefetch.setup", None),
    "prefetch": ("prefetch.prefetch", None),
    "up": ("clusters.up", None),
    "down": ("clusters.down", None),
    "clean": ("clusters.clean", None),
    "next": ("learn.start.next_task", _LEARNERS),
    "check": ("learn.check.check", _LEARNERS),
    "hint": ("learn.hint.hint", _LEARNERS),
    "solve": ("learn.solve.solve", _LEARNERS),
    "progress": ("learn.progress.progress", _LEARNERS),
    "tasks": ("learn.progress.list_tasks", _LEARNERS),
    "start": ("learn.start.start", _LEARNERS),
    "finish": ("learn.start.finish", _LEARNERS),
    "drift": ("drift.drift", _LEARNERS),
    "follow": ("follow.follow", _LEARNERS),
    "predict": ("predict.predict", _LEARNERS),
    "new": ("new.new", _MAINTAINERS),
    "bisect": ("bisect.bisect", _MAINTAINERS),
    "anchor": ("anchor.anchor", _MAINTAINERS),
    "coverage": ("coverage.coverage", _MAINTAINERS),
    "translations": ("translations.translations", _MAINTAINERS),
    "lock": ("lock.lock", _MAINTAINERS),
    "report": ("report.app", _MAINTAINERS),
    "nightly": ("nightly.app", _MAINTAINERS),
}


def _add_commands(asked: list[str]) -> None:
    """Only the one that was asked for, since importing all takes longer than most of them run."""
    for name in [name for name in asked if name in _COMMANDS] or _COMMANDS:
        place, panel = _COMMANDS[name]
        module, _, attribute = place.rpartition(".")
        command = getattr(import_module(f"kindlab.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=panel)
        else:
            app.command(name, rich_help_panel=panel)(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"kindlab {version('kindlab')}")
        raise typer.Exit


@app.callback()
def _kindlab(
    context: typer.Context,
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Runs the claims of Kubernetes lessons as experiments on a real kind cluster."""
    if context.invoked_subcommand != "run":  # which first sets an earlier report aside
        signals.release()


def main() -> None:
    signals.hold()
    gc.set_threshold(50_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    sys.stdout, sys.stderr = streams.guarded(sys.stdout), streams.guarded(sys.stderr)
    interrupts = signals.Interrupts()
    try:
        with interrupts.handled(), progress.shown_on(LiveDisplay(errors)):
            try:
                gc.disable()  # imports make many objects and little garbage
                _add_commands(sys.argv[1:2])
                gc.freeze()
                gc.enable()
                app(prog_name="kindlab")
            finally:
                signals.release()
                sys.stdout.flush()  # while a reader that has gone still counts as a signal
    except KindlabError as error:
        say(f"kindlab: {error.cause}", "red", errors)
        if error.fix:
            say(error.fix, on=errors)
        sys.exit(error.exit_status)
    except OSError as error:
        say(f"kindlab: {error}", "red", errors)
        sys.exit(KindlabError.exit_status)
    finally:
        gc.freeze()  # Python would else go through them all once more, on its way out
        if interrupts.exit_status:
            sys.exit(interrupts.exit_status)
