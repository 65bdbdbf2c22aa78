"""Helm and Traefik's chart, which `start` fetches so that a check or a hint needs no network."""

import shlex
import shutil

from kindlab import EnvironmentFailure
from kindlab.learn import Blocked, Work, Workshop, tr

ARCHIVE = "traefik.tgz"


def fetch_helm(shop: Workshop) -> str | None:
    try:
        program = shlex.quote(str(shop.offline_helm.fetch()))
    except EnvironmentFailure as failure:
        return tr("Helm could not be fetched. {cause}", cause=failure)
    if shutil.which("helm"):
        return None
    return tr("There is no helm on your PATH. You can use kindlab's: {program}", program=program)


def fetch_helm_and_chart(shop: Workshop) -> str:
    try:
        chart = shop.chart("traefik")
    except EnvironmentFailure as failure:
        note = tr("Traefik's chart could not be fetched. {cause}", cause=failure)
    else:
        shop.hand_over(chart.archive, ARCHIVE)
        note = tr(
            "{file} is Traefik's chart, version {version}. It needs no internet: type it where the "
            "lesson has `traefik/traefik --version 41.6.1`.",
            file=ARCHIVE,
            version=chart.version,
        )
    return "\n".join(filter(None, [note, fetch_helm(shop)]))


def render(work: Work, *flags: str) -> tuple[str, str]:
    """The manifest that Helm makes of Traefik's chart, and its error if it refuses."""
    try:
        chart = str(work.chart("traefik").archive)
    except EnvironmentFailure:
        raise Blocked(
            tr(
                "This is judged by rendering Traefik's chart, and kindlab's cache does not hold "
                "it. To fetch it, run: kindlab start {task}",
                task=work.task.id,
            )
        ) from None
    said = work.offline_helm.ask("template", "traefik", chart, "--namespace=traefik", *flags)
    return said.stdout, said.refusal
