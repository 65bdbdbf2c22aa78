"""The commands and the settings, from what `kindlab --help` is made of."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import typer

from docgen.text import table
from kindlab.cli import main
from kindlab.settings import OPTIONS, Settings, option_flag

_COMMANDS = """\
# Commands

`kindlab COMMAND --help` prints the same as this page. With `--json`, a command leaves only the
JSON on standard output. [Verdicts](verdicts.md#exit-status) gives the exit statuses.
"""
_SETTINGS = """\
# Settings

A setting is an option that [several commands](commands.md) share. You can give it as a flag or as
an environment variable, and the flag wins. If a flag may be repeated, its variable takes commas.
"""
_SHOWN = [name for name, option in OPTIONS.items() if option.help]


@cache
def commands() -> dict[str, Any]:
    """Every command and group of commands, by its words, such as "kindlab report diff"."""

    def walk(words: str, command: Any) -> Iterator[tuple[str, Any]]:
        yield words, command
        for name, below in getattr(command, "commands", {}).items():
            yield from walk(f"{words} {name}", below)

    main._add_commands([])
    return dict(walk("kindlab", typer.main.get_command(main.app)))


def commands_page() -> Iterator[str]:
    single = {words: it for words, it in commands().items() if not hasattr(it, "commands")}
    yield _COMMANDS
    rows = [
        (f"[`{words}`](#{words.replace(' ', '-')})", command.help.partition("\n\n")[0])
        for words, command in single.items()
    ]
    yield table(["Command", "What it does"], rows)
    for words, command in single.items():
        yield from _command(words, command)


def _command(words: str, command: Any) -> Iterator[str]:
    shown = [it for it in command.params if not it.hidden]
    settings = [it.name for it in shown if it.rich_help_panel == "Settings"]
    arguments = [it.metavar for it in shown if it.param_type_name == "argument"]
    yield f"## {words}\n"
    yield f"```text\n{' '.join([words, *arguments, '[OPTIONS]'])}\n```\n"
    yield f"{command.help}\n"
    if own := [it for it in shown if it.name not in settings and it.help]:
        yield table(["Argument or option", "Meaning"], map(_parameter, own))
    if settings:
        yield _which_settings(settings)


def _parameter(parameter: Any) -> tuple[str, str]:
    is_option = parameter.param_type_name == "option"
    flags = ", ".join([*parameter.opts, *parameter.secondary_opts]) if is_option else ""
    meaning = parameter.help
    if parameter.default and parameter.metavar:
        meaning += f" Default: `{parameter.default}`."
    if parameter.envvar:
        meaning += f" Variable: `{parameter.envvar}`."
    return _spelled(flags, parameter.metavar), meaning


def _which_settings(taken: list[str]) -> str:
    others = [name for name in _SHOWN if name not in taken]
    if not others:
        return "It takes all the [settings](settings.md).\n"
    if len(others) < len(taken):
        return f"It takes all the [settings](settings.md) except {_flags(others)}.\n"
    return f"Of the [settings](settings.md), it takes {_flags(taken)}.\n"


def settings_page() -> Iterator[str]:
    yield _SETTINGS
    yield table(["Flag", "Variable", "Default", "Meaning"], map(_setting, _SHOWN))


def _setting(name: str) -> tuple[str, ...]:
    option, value = OPTIONS[name], getattr(Settings(), name)
    meaning, _, default = option.help.partition(" Default: ")
    if name == "cache":  # whose value is a folder of the machine that writes the page
        default = "`~/.cache/kindlab`, or `~/Library/Caches/kindlab` on macOS"
    default = default.removesuffix(".") or ("off" if value is False else str(value or ""))
    meaning += " It may be repeated." if option.may_repeat else ""
    flag = _spelled(option_flag(name), option.metavar)
    return flag, f"`KINDLAB_{name.upper()}`", default, meaning


def _spelled(*words: str | None) -> str:
    return f"`{' '.join(filter(None, words))}`"


def _flags(names: list[str]) -> str:
    return ", ".join(f"`{option_flag(name)}`" for name in names)
