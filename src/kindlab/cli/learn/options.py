"""The options that the learner's commands share."""

import functools
import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from kindlab.cli.common import Flags, Labs, with_settings
from kindlab.cli.user_cluster import Context, Kubeconfig, connecting, namespace_option
from kindlab.course.course import labs_folder
from kindlab.errors import UsageError
from kindlab.learn import languages
from kindlab.learn.coach import Coach
from kindlab.learn.folder import Folder
from kindlab.learn.languages import Language
from kindlab.learn.short_names import tasks_called
from kindlab.learn.tracker import Tracker
from kindlab.settings import SUPPLY, Settings, as_flags
from kindlab.text.translation import tr, using

Command = Callable[..., None]
Dir = Annotated[Path, typer.Option("--dir", metavar="DIR", help="The folder of your files.")]
Lang = Annotated[
    str | None,
    typer.Option(
        metavar="CODE", envvar="KINDLAB_LANG", help="A language, such as fr. Default: the locale's."
    ),
]


def target_argument(default: str) -> Any:
    return typer.Argument(
        metavar="[LAB | TASK]", help=f"A lab or a task. Default: {default}.", show_default=False
    )


@contextmanager
def speaking(lang: str | None, labs: Path) -> Iterator[Language]:
    """Tasks take the language that is in use when they are loaded."""
    language = languages.choose(lang, labs)
    with using(language.translations):
        yield language


def their_folder(path: Path) -> Folder:
    if not path.is_dir():
        cause = tr("--dir {folder} is not a folder.", folder=path)
        raise UsageError(cause, tr("Make it, or name another."))
    return Folder(path.resolve())


def for_a_learner(command: Command) -> Command:
    """Turns the shared options into a command's first two parameters: a tracker, and the tasks.

    There are no tasks if the learner named none.
    """

    def call(
        flags: Flags,
        target: Annotated[str | None, target_argument("the current task")] = None,
        folder: Dir = Path(),
        kubeconfig: Kubeconfig = None,
        context: Context = None,
        namespace: Annotated[str | None, namespace_option("the lesson's")] = None,
        lang: Lang = None,
        labs: Labs = None,
        **own: Any,
    ) -> None:
        settings = Settings.load(flags, labs)
        found = labs_folder(settings)
        given = {"labs": labs, "dir": folder != Path() and folder, "namespace": namespace}
        given |= {"kubeconfig": kubeconfig, "context": context}
        again = as_flags(
            {**given, "lang": lang != os.environ.get("KINDLAB_LANG") and lang, **flags}
        )
        with (
            speaking(lang, found) as language,
            connecting(kubeconfig, context, settings) as connect,
        ):
            tasks = tasks_called(found, target) if target else []
            coach = Coach(
                found, their_folder(folder), settings, connect, namespace, again, language
            )
            with closing(coach):
                command(Tracker(coach), tasks, **own)

    shared = list(inspect.signature(call).parameters.values())[:-1]
    own = list(inspect.signature(command).parameters.values())[2:]
    functools.update_wrapper(call, command, assigned=("__name__", "__doc__"))
    call.__signature__ = inspect.Signature([*shared, *own])  # type: ignore[attr-defined]
    return with_settings(*SUPPLY)(call)
