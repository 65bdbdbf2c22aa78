"""`kindlab list`."""

from dataclasses import asdict
from itertools import groupby
from typing import Annotated

import typer
from rich.text import Text

from kindlab.claims.claim import Claim
from kindlab.cli.common import AsJson, Labs, Selection, console, print_json, say
from kindlab.plugin import catalogue
from kindlab.report import claims_page
from kindlab.report.terminal import show_indented
from kindlab.settings import Settings


def list_claims(
    selection: Selection = None,
    labs: Labs = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print a Markdown page.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the claims, with their sections, needs and errata."""
    chosen = catalogue.chosen(Settings.load(labs=labs), selection or [])[0]
    if as_json:
        print_json({"claims": [asdict(claim) for claim in chosen.claims]})
    elif markdown:
        print(claims_page.render(chosen.claims), end="")
    else:
        _show(chosen.claims)
    chosen.check_loaded()


def _show(claims: list[Claim]) -> None:
    for lab, of_lab in groupby(claims, lambda claim: claim.lab):
        say(lab, "bold underline")
        for claim in of_lab:
            facts = [claim.section, f"needs {', '.join(claim.needs) or 'only Helm'}"]
            facts += [f"about {claim.applies_to.scope}"] if claim.applies_to else []
            console.print(Text.assemble((claim.id, "bold"), "  ", ("; ".join(facts), "dim")))
            show_indented(console, claim.statement, 2)
            for erratum in claim.errata:
                told = f"Erratum on {erratum.scope}: {erratum.correction} ({erratum.severity})"
                show_indented(console, told, 2, "cyan")
            for note in claim.notes:
                show_indented(console, f"Note: {note}", 2, "dim")
        console.print()
