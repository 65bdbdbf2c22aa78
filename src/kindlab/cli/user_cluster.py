"""What the commands that work on a person's own cluster share."""

import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from kindlab.cli.common import errors, say
from kindlab.cluster import user_kubeconfig
from kindlab.errors import UsageError
from kindlab.learn.connection import Connection
from kindlab.settings import Settings
from kindlab.text.translation import tr

Kubeconfig = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Your kubeconfig. Default: KUBECONFIG or ~/.kube/config, else the cluster of `up`.",
    ),
]
Context = Annotated[
    str | None, typer.Option(metavar="NAME", help="The context to use. Default: the current one.")
]
Yes = Annotated[
    bool, typer.Option("--yes", help="Write to a cluster that is not kind's without asking.")
]


def namespace_option(default: str) -> Any:
    def checked(name: str | None) -> str | None:
        if name and not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", name):
            raise UsageError(
                tr("{name} is no namespace.", name=repr(name)),
                tr("Use a-z, 0-9 and inner hyphens."),
            )
        return name

    return typer.Option(
        "--namespace",
        "-n",
        metavar="NAME",
        help=f"The namespace. Default: {default}.",
        callback=checked,
    )


@contextmanager
def connecting(
    kubeconfig: Path | None, context: str | None, settings: Settings | None = None
) -> Iterator[Callable[[], Connection]]:
    """Connects on demand, and names the context when it does."""
    with tempfile.TemporaryDirectory(prefix="kindlab-") as scratch:

        def connect() -> Connection:
            connection = Connection.find(kubeconfig, context, Path(scratch), settings)
            say(tr("Context: {context}", context=connection.context), "dim", errors)
            if cluster := connection.found:
                notice = tr(
                    "Using the cluster {name}, which `kindlab up` made. "
                    "For kubectl and Helm to find it in this terminal too, type:",
                    name=cluster.name,
                )
                say(notice, "yellow", errors)
                for line in user_kubeconfig.exports(cluster):
                    say(f"  {line}", on=errors)
            return connection

        yield connect


def confirm_writing(connection: Connection, yes: bool) -> None:
    if yes or connection.is_kind():
        return
    warning = tr("The context {context} is not a kind cluster.", context=connection.context)
    if not sys.stdin.isatty():
        raise UsageError(
            warning, tr("Nothing was changed. Pass --yes to write to it all the same.")
        )
    say(warning, "yellow", errors)
    if not typer.confirm(tr("Write to it all the same?"), err=True):
        raise UsageError(
            tr("Nothing was changed."), tr("`kindlab up` makes a cluster to practise on.")
        )
