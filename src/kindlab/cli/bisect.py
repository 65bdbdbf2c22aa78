"""`kindlab bisect`: checks what was asked for, before any work, and then searches."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from kindlab.bisect import ranges, views
from kindlab.bisect.bisection import Bisection
from kindlab.bisect.ranges import HELM, KUBERNETES, Component
from kindlab.bisect.runner import Runner, with_cluster
from kindlab.bisect.trial import Trial
from kindlab.claims.claim import Claim
from kindlab.cli.common import AsJson, Flags, Labs, console, errors, print_json, with_settings
from kindlab.errors import UsageError
from kindlab.host import progress
from kindlab.plugin import catalogue
from kindlab.report.live import LiveDisplay
from kindlab.runs.request import Request
from kindlab.settings import SUPPLY, Settings
from kindlab.supply.releases import available
from kindlab.supply.supplier import Supplier
from kindlab.text.plain import some_of


@with_settings(*SUPPLY, "cluster_name", "pace", "time_limit")
def bisect(
    flags: Flags,
    name: Annotated[str, typer.Argument(metavar="PAGE | LAB/CLAIM", help="One page or claim.")],
    labs: Labs = None,
    as_json: AsJson = False,
) -> None:
    """Find the first release on which a claim or a page behaves differently.

    Give one range, older release first: --helm A..B, --kubernetes A..B or --chart NAME=A..B.
    It exits with 0 if it finds a change, 2 if the ends behave alike, and 3 if one cannot be judged.
    """
    asked, flags = ranges.take_from(flags)
    component, settings = asked.component, Settings.load(flags, labs)
    if component.name == HELM and settings.helm_bin:
        raise UsageError(f"{asked} tries many releases, and --helm-bin names one.", "Leave it out.")
    supplier, claim = Supplier(settings), _one_claim(settings, name)
    _check_is_used(component, claim, supplier)
    pinned = {} if component.is_chart else supplier.pins.lines(component.name)
    releases = asked.among(available(component.name, supplier), pinned)
    _check_applies(component, claim, releases)
    progress.say(f"{component.title} {releases[0]} to {releases[-1]}: {len(releases)} releases")

    request = Request([name], flags | {"sources": supplier.source.name}, labs)
    with with_cluster(Runner(claim, component, request), supplier) as runner:

        def run(release: str, assumed: Mapping[str, str]) -> Trial:
            with LiveDisplay(errors).spinning(f"Running on {component.title} {release}"):
                return runner(release, assumed)

        finding = Bisection(component, releases, run).find()
    print_json(views.as_json(finding)) if as_json else views.show(console, finding)


def _one_claim(settings: Settings, name: str) -> Claim:
    chosen = catalogue.chosen(settings, [name])[0]
    chosen.check_loaded()
    claims = chosen.claims
    if len(claims) == 1 and (claims[0].id == name or name.endswith(Path(claims[0].file).name)):
        return claims[0]
    raise UsageError(
        f"{name} is a lab or a folder, and bisect takes one claim or page.",
        f"Name one, such as {some_of([claim.id for claim in claims])}." if claims else "",
    )


def _check_is_used(component: Component, claim: Claim, supplier: Supplier) -> None:
    if component.name == KUBERNETES and "api" not in claim.all_needs:
        cause = f"{claim.id} uses no cluster, so no release of Kubernetes can change it."
        raise UsageError(cause, "Give a range for --helm instead.")
    if component.is_chart and component.name in supplier.pins.charts:
        need = f"chart:{component.name}"
        if f"pinned-{need}" in claim.all_needs:
            cause = f"{claim.id} is only about the pinned release of the chart {component.name}."
            raise UsageError(cause, f'To try it on others, let it need "{need}" instead.')
        if need not in claim.all_needs:
            cause = f"{claim.id} does not use the chart {component.name}."
            raise UsageError(cause, f'If it should, add "{need}" to its needs.')


def _check_applies(component: Component, claim: Claim, releases: list[str]) -> None:
    """Outside its `applies_to` a claim is not run, and so nothing would be observed."""
    if not (scope := claim.applies_to):
        return
    within = [release for release in releases if component.is_within(scope, release)]
    for end in (end for end in (releases[0], releases[-1]) if end not in within):
        fix = "Choose a range within that"
        if len(within) > 1:
            fix += f", such as {ranges.Range(component, within[0], within[-1])}"
        raise UsageError(
            f"{claim.id} is about {scope.scope}, and is not run on {component.title} {end}.",
            f"{fix}. To see what it does elsewhere, take out its applies_to.",
        )
