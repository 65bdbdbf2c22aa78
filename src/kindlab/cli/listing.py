"""`kindlab list`."""

from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from kindlab.claims import catalogue
from kindlab.cli.common import AsJson, Labs, console, print_json, say
from kindlab.errors import UsageError
from kindlab.report import claims_page
from kindlab.report.terminal import show_indented
from kindlab.resources import LABS

Selection = Annotated[
    list[str] | None,
    typer.Argument(metavar="[LAB | LAB/CLAIM]...", help="Default: all.", show_default=False),
]


def labs_folder(given: str | None) -> Path:
    folder = Path(given).expanduser().resolve() if given else LABS
    if not folder.is_dir():
        raise UsageError(f"--labs is {given!r}, but it must be a folder that exists.")
    return folder


def list_claims(
    selection: Selection = None,
    labs: Labs = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print a Markdown page.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the claims, with their sections, needs and errata."""
    claims = [e.claim for e in catalogue.select(catalogue.read(labs_folder(labs)), selection or [])]
    if as_json:
        print_json({"claims": [asdict(claim) for claim in claims]})
        return
    if markdown:
        print(claims_page.render(claims), end="")
        return
    for lab, of_lab in groupby(claims, lambda claim: claim.lab):
        say(lab, "bold underline")
        for claim in of_lab:
            facts = [claim.section, f"needs {', '.join(claim.needs) or 'only Helm'}"]
            console.print(Text.assemble((claim.id, "bold"), "  ", ("; ".join(facts), "dim")))
            show_indented(console, claim.statement, 2)
            for erratum in claim.errata:
                show_indented(
                    console, f"Erratum on {erratum.scope}: {erratum.correction}", 2, "cyan"
                )
        console.print()
