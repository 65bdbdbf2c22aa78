"""`kindlab list`."""

from dataclasses import asdict
from itertools import groupby
from typing import Annotated

import typer
from rich.text import Text

from kindlab.changes.selection import divide
from kindlab.claims.claim import Claim
from kindlab.cli.common import AsJson, Labs, Selection, Since, console, errors, print_json, say
from kindlab.course.course import load
from kindlab.pages.library import Library
from kindlab.plugin import catalogue
from kindlab.report import claims_page
from kindlab.report.terminal import show_changed, show_indented
from kindlab.settings import Settings


def list_claims(
    selection: Selection = None,
    ref: Since = None,
    labs: Labs = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print a Markdown page.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the claims, with their sections, needs and errata."""
    settings = Settings.load(labs=labs)
    library = Library(load(settings.course))
    chosen = catalogue.chosen(settings, selection or [], library)[0]
    more = {}
    if ref is not None:
        changed = divide(chosen.claims, ref, settings, library)
        chosen, more = chosen.keeping(changed.touched), {"changed": asdict(changed)}
        show_changed(errors if as_json or markdown else console, changed)
    if as_json:
        print_json({"claims": [asdict(claim) for claim in chosen.claims], **more})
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
