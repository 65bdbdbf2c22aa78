"""`kindlab new`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from kindlab.claims import scaffold
from kindlab.cli.common import AsJson, print_json, say
from kindlab.course.course import load
from kindlab.resources import LABS
from kindlab.settings import course_above


def new(
    lab: Annotated[str, typer.Argument(metavar="LAB", help="Its id, such as config-maps.")],
    labs: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            envvar="KINDLAB_LABS",
            help="The course's labs. Default: those of kindlab.toml, or else ./labs.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a lab with one working claim, its control and a learner's task."""
    default = load(course).labs if (course := course_above()) else Path("labs")
    folder = (labs or default).expanduser().resolve()
    files, steps = scaffold.write(lab, folder), _next_steps(lab, folder, folder == default)
    if as_json:
        print_json({"lab": lab, "files": files, "next": list(steps)})
        return
    for path in files:
        say(f"Wrote {os.path.relpath(path)}")
    say("\nNext:", "bold")
    width = max(map(len, steps))
    for command, purpose in steps.items():
        say(f"  {command:<{width}}  # {purpose}")


def _next_steps(lab: str, folder: Path, is_found: bool) -> dict[str, str]:
    target = lab if is_found else shlex.join([lab, "--labs", os.path.relpath(folder)])
    steps = {
        f"kindlab run {target}": "the claim is confirmed",
        f"kindlab run {target} --controls": "and fails without its premise",
        "kindlab up --cluster-name practice": "a cluster, and how to reach it",
        f"kindlab start {target}": "the task; then check, hint and solve",
    }
    if folder == LABS:
        steps["scripts/reference"] = "the claims page"
    return steps
