"""`kindlab lock`."""

from dataclasses import asdict
from typing import Annotated

import typer

from kindlab.cli.common import AsJson, Flags, Labs, print_json, say, with_settings
from kindlab.course import lock_file
from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.plugin import catalogue
from kindlab.resources import COURSE_FILE
from kindlab.settings import Settings, course_above
from kindlab.supply import locking

ASKING = (
    "pins",
    "sources",
    "mirror",
    "registry_mirror",
    "registry_login",
    "conda_channel",
    "cache",
)


@with_settings(*ASKING)
def lock(
    flags: Flags,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and exit with 1 if something moved.")
    ] = False,
    labs: Labs = None,
    as_json: AsJson = False,
) -> None:
    """Record the digest of each image, chart and file that the course names."""
    settings = Settings.load(flags, labs)
    if not course_above(settings.labs):
        raise UsageError(f"There is no {COURSE_FILE} here or above.", "Run this in a course.")
    found = locking.survey(settings, catalogue.needs_of_claims(settings))
    path = lock_file.path_in(settings.course.parent)
    if not check:
        found.lock.write(path.parent)
    if as_json:
        changes = [asdict(change) for change in found.changes]
        print_json({"file": path, "changes": changes, "unknown": found.unknown})
    else:
        for change in found.changes:
            say(str(change), "yellow" if change.old and change.new else "")
        for what, why in found.unknown.items():
            say(f"Could not ask for {what}: {why}", "yellow")
        if not check:
            say(f"Wrote {path}")
        elif found.changes:
            say("`kindlab lock` takes these over.")
        elif not found.unknown:
            say("Nothing has moved.")
    if check and found.changes:
        raise typer.Exit(1)
    if found.unknown:
        cause = f"{len(found.unknown)} of the course's digests could not be asked for."
        raise EnvironmentFailure(cause, "Run this online, with --sources upstream.")
