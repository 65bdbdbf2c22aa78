"""`kindlab doctor`."""

from dataclasses import asdict

import typer
from rich.table import Table
from rich.text import Text

from kindlab.cli.common import AsJson, Flags, Labs, console, print_json, with_settings
from kindlab.cluster.doctor import examine
from kindlab.errors import EnvironmentFailure
from kindlab.settings import SUPPLY, Settings
from kindlab.text.plain import printable

_STYLES = {"ok": "green", "warning": "yellow", "problem": "bold red"}


@with_settings(*SUPPLY)
def doctor(flags: Flags, labs: Labs = None, as_json: AsJson = False) -> None:
    """Check whether this machine can run the labs, and say how to mend it."""
    findings = list(examine(Settings.load(flags, labs)))
    if as_json:
        print_json({"findings": [asdict(finding) for finding in findings]})
    else:
        table = Table(box=None, show_header=False, pad_edge=False)
        for _ in range(3):
            table.add_column(overflow="fold")
        for finding in findings:
            text = Text(printable(f"{finding.message}\n{finding.fix}".strip()))
            table.add_row(Text(finding.status, _STYLES[finding.status]), finding.subject, text)
        console.print(table)
    if any(finding.status == "problem" for finding in findings):
        raise typer.Exit(EnvironmentFailure.exit_status)
