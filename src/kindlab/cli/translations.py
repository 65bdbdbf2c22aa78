"""`kindlab translations`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from kindlab.cli.common import AsJson, Labs, print_json, say
from kindlab.course.course import labs_folder
from kindlab.learn import catalogues, languages
from kindlab.learn.catalogues import Staleness
from kindlab.learn.task import find
from kindlab.resources import LABS, WORDS
from kindlab.settings import Settings
from kindlab.text.plain import shortened


def translations(
    lab: Annotated[
        str | None,
        typer.Argument(metavar="[LAB]", help="One lab. Default: all.", show_default=False),
    ] = None,
    update: Annotated[
        str | None,
        typer.Option(metavar="CODE", help="First write or update the catalogue of that language."),
    ] = None,
    labs: Labs = None,
    as_json: AsJson = False,
) -> None:
    """Check the tasks' translations against their English. It exits with 1 if one is stale."""
    found = labs_folder(Settings.load(labs=labs))
    folders = {task.lab: task.folder for task in find(found, [lab] if lab else [])}
    texts = {f / WORDS.name: catalogues.texts_of_lab(found, name) for name, f in folders.items()}
    if found == LABS and not lab:  # kindlab's own texts go with the built-in course
        texts[WORDS] = catalogues.texts_in(WORDS.parent, but=LABS)
    if update:
        name = f"{languages.codes(update)[0]}.po"
        # With no lab named, a language that some have is not forced on the others.
        having = [folder for folder in texts if (folder / name).exists()]
        for folder in having or texts:
            catalogues.update(folder / name, texts[folder])
    states = {
        file: catalogues.staleness(file, own)
        for folder, own in texts.items()
        for file in sorted(folder.glob("*.po"))
    }
    if as_json:
        print_json({"catalogues": [{"file": file, **asdict(it)} for file, it in states.items()]})
    else:
        _show(states)
    raise typer.Exit(any(state.untranslated or state.unused for state in states.values()))


def _show(states: dict[Path, Staleness]) -> None:
    for file, state in states.items():
        name = Path(*file.parts[-3:])
        if not (state.untranslated or state.unused):
            say(f"{name} is current.", "green")
            continue
        say(f"{name} is stale. `--update {file.stem}` readies it for a translator.", "red")
        for kind, listed in (("to translate", state.untranslated), ("unused", state.unused)):
            for text in listed:
                say(f"  {kind}: {shortened(text, 80)}")
    if not states:
        say("There are no translations. To begin one: kindlab translations LAB --update CODE")
