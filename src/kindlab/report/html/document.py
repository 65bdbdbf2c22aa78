"""Fills the templates. Only the style sheet and the script go in unescaped."""

import base64
import hashlib
import json
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING
from urllib.parse import quote

from markupsafe import Markup

from kindlab.report import passages, steps
from kindlab.report.html.chart import chart
from kindlab.report.html.grid import STATES, Grid
from kindlab.report.html.overview import Overview
from kindlab.report.html.transcripts import Transcripts
from kindlab.report.model import Report, version_labels
from kindlab.text.plain import printable, shortened

if TYPE_CHECKING:
    from jinja2 import Environment

_PACKAGE = "kindlab.report.html"


def render(cells: Sequence[Report]) -> str:
    grid = Grid(cells)
    style = _asset("page.css") + _asset("claim.css")
    script = _asset("page.js")
    template = _environment().get_template("page.html")
    page = template.render(
        grid=grid,
        overview=Overview(grid),
        transcripts=Transcripts(),
        version_labels={k: v for c in cells for k, v in version_labels(c.environment).items()},
        style=Markup(style),
        script=Markup(script),
        policy=(
            f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
            "img-src data:; base-uri 'none'; form-action 'none'"
        ),
    )
    # A command's output may hold lone surrogates, which no file can.
    return page.encode(errors="backslashreplace").decode()


def compile_templates() -> None:
    """It is most of a small report's time, so a run has it done while waiting for its cluster."""
    for name in _environment().list_templates():
        _environment().get_template(name)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined  # slow, so with the templates

    environment = Environment(
        loader=PackageLoader(_PACKAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals.update(chart=chart, STATES=STATES, CHANGED=passages.CHANGED)
    environment.filters.update(duration=_duration, moment=_moment, figure=_figure, link=_link)
    environment.filters.update(tally=steps.tally, one_line=lambda text: shortened(text, 200))
    return environment


def _asset(name: str) -> str:
    return files(_PACKAGE).joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _visible(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _link(claim_id: str) -> str:
    return f"#{quote(printable(claim_id), errors='backslashreplace')}"


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{seconds:.1f} s"


def _moment(started: str) -> str:
    try:
        return f"{datetime.fromisoformat(started).astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    except ValueError:
        return started


def _figure(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
