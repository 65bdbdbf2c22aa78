"""What the commands share: the settings as options, and how they print."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import typer
from rich.console import Console
from rich.text import Text

from kindlab.settings import OPTIONS, option_flag
from kindlab.text.plain import json_text, printable

T = TypeVar("T")
Flags = dict[str, Any]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Labs = Annotated[
    str | None,
    typer.Option(
        metavar="DIR", envvar="KINDLAB_LABS", help="The labs' folder. Default: the course's."
    ),
]
Since = Annotated[
    str | None,
    typer.Option(
        "--changed",
        metavar="REF",
        help="Only what is touched by the changes since this branch parted from the Git REF.",
    ),
]
Selection = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PAGE | DIR | LAB | LAB/CLAIM]...",
        help="What to take. Default: the whole course.",
        show_default=False,
    ),
]

console = Console(highlight=False)
errors = Console(stderr=True, highlight=False)


def with_settings(*names: str) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """Gives a command these settings as options. It gets them as typed, in its first parameter."""

    def decorate(command: Callable[..., T]) -> Callable[..., T]:
        @functools.wraps(command)
        def call(**arguments: Any) -> T:
            return command({name: arguments.pop(name) for name in names}, **arguments)

        own = list(inspect.signature(command).parameters.values())[1:]
        parameters = [*own, *map(_parameter, names)]
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return call

    return decorate


def _parameter(name: str) -> inspect.Parameter:
    option = OPTIONS[name]
    declared = typer.Option(
        option_flag(name),
        metavar=option.metavar,
        help=option.help,
        hidden=not option.help,
        rich_help_panel="Settings",
    )
    value = list[str] | None if option.may_repeat else str | None
    kind: Any = Annotated[value if option.metavar else bool, declared]
    default = None if option.metavar else False
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)


def say(text: str, style: str = "", on: Console = console) -> None:
    on.print(Text(printable(text), style), soft_wrap=True)


def print_json(document: object) -> None:
    print(json_text(document))
