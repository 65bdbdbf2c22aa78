"""The lesson's third exercise: a command, which is judged by what the real Helm does with it."""

import re
from collections.abc import Sequence
from contextlib import suppress

from kindlab.learn import (
    Blocked,
    Question,
    Solution,
    Unreadable,
    Unsolved,
    Work,
    Workshop,
    expect,
    grade,
    one_of,
    right_answers,
    shell_words,
    task,
    tr,
    wording,
)

from . import screening
from .choices import FILE, KEYS, UNSET, unmet_in_manifest, value_at
from .command import Command, read, refused
from .probe import Given
from .rehearsal import DIGEST, Rehearsal, rehearse
from .supplies import fetch_helm_and_chart, render

_CHART, _VERSION = "oci://ghcr.io/traefik/helm/traefik", "41.6.1"
# Versions on both sides of the right one, of which any range takes one.
_NEIGHBOURS = ("41.6.0", "41.6.2", "41.7.0", "42.0.0")
_OPTIONS = {
    "a": ["pods that never get ready", "des pods qui ne sont jamais prêts"],
    "b": [
        "a chart that changes from one run to the next",
        "un chart qui change d'une exécution à l'autre",
    ],
    "c": ["an outdated image", "une image périmée"],
}
_RISK = {
    "risk": Question(
        "What does an exact version spare a pipeline, that ^41.0.0 does not? (a) pods that never "
        "get ready, (b) a chart that changes from one run to the next, (c) an outdated image",
        "b",
        "Run the same pipeline in three months. What does ^41.0.0 match by then?",
        form=one_of(_OPTIONS),
        mistakes={"a": "That is what waiting and rolling back are for."},
    )
}


@task(
    "Write the safe install command",
    brief=f"""
        Write one Helm command. It must:
          - install the release traefik in the namespace traefik, which does not exist yet;
          - take exactly version {_VERSION}, or a digest, from {_CHART};
          - take the four choices from {FILE}, with no --set for their keys;
          - undo everything if Traefik is not ready after five minutes at most.
        Helm 4 tries it, or Helm 3 if you check with --helm 3, without contacting your cluster or
        the registry. If you have no {FILE}, the lesson's is used.
        """,
    hints=[
        "Start from the command of 4. Les options de sécurité de l'installation.",
        "An OCI chart needs no `helm repo add`: its address takes the place of traefik/traefik.",
        "It takes --version, --namespace, --create-namespace, -f, --timeout, and --atomic "
        "(--rollback-on-failure in Helm 4).",
    ],
    questions={
        "command": "The command. For several lines, write | here, and indent them below.",
        **wording(_RISK),
    },
)
def safe_install(work: Work) -> None:
    command = _command(work)
    _expect_the_chart(command)
    options = screening.options(work, command)
    # The files stay out of the rehearsal, so that its values are those of --set alone.
    words = [command.verb, *options]
    seen = rehearse(work, words, command.arguments, [_VERSION, *_NEIGHBOURS])
    given = _expect_an_install(work, command, seen)
    _expect_the_version(work, words, command.arguments, seen)
    _expect_the_names(given, seen)
    files = screening.values_files(work, command)
    _expect_no_choice_set(given)
    _expect_a_way_back(seen)
    grade(work.answers, _RISK)
    for_values = [it for it in options if it.startswith(("--set", "--skip-schema-validation"))]
    _expect_the_choices(work, [*files, *for_values])


def _command(work: Work) -> Command:
    text = work.answers["command"]
    program, *words = (shell_words(text) if isinstance(text, str) else []) or [""]
    if not re.fullmatch(r"(.*/)?helm(\.exe)?", program):
        raise Unreadable(work.answers.quote_of("command"), tr("a command that starts with helm"))
    command = read(work, words)
    expect(
        command.verb in {"install", "upgrade"},
        tr("`helm install`, or `helm upgrade --install`"),
        found=work.answers.quote_of("command"),
        look=tr("There is no release yet, and only those two create one."),
    )
    return command


def _expect_the_chart(command: Command) -> None:
    """The only address that is accepted is the only one that the rehearsal stands in for."""
    expect(
        0 < len(command.arguments) <= 2,
        tr("two arguments: the release's name, traefik, and then the chart"),
        found=" ".join(command.arguments) or tr("none"),
        look=tr("A switch such as --wait takes a value only after an equals sign.")
        if command.arguments
        else tr("The form is `helm install NAME CHART`."),
    )
    *_, chart = command.arguments
    expect(
        re.fullmatch(rf"{re.escape(_CHART)}(:[\w.+-]*)?(@.*)?", chart),
        tr("the chart {chart}", chart=_CHART),
        found=chart,
        look=tr(
            "A chart in a registry is named by its whole address, oci:// included, after the "
            "release's name."
        ),
    )
    expect(
        "@" not in DIGEST.sub("", chart),
        tr("a whole digest: sha256: and 64 hexadecimal digits"),
        found=chart.partition("@")[2],
        look=tr("`helm pull` prints it, on a machine that can reach the registry."),
    )


def _expect_an_install(work: Work, command: Command, seen: Rehearsal) -> Given:
    if seen.installed:
        return seen.installed
    if not seen.refusal:
        raise Unsolved(
            tr("a command that installs"),
            tr("one that only prints"),
            tr("Leave out --dry-run and --help."),
        )
    if "has no deployed releases" in seen.refusal:
        look = tr("There is no release yet, so `helm upgrade` needs --install.")
    elif '"--timeout" flag' in seen.refusal:
        look = tr("Helm wants a number with a unit, such as 90s or 2m.")
    elif len(command.arguments) < 2:
        look = tr("The form is `helm install NAME CHART`.")
    else:
        look = tr("`helm {verb} --help` lists its flags.", verb=command.verb)
    raise refused(work, seen.refusal, look)


def _expect_the_version(
    work: Work, words: Sequence[str], arguments: Sequence[str], seen: Rehearsal
) -> None:
    expected = tr("exactly version {version} of the chart", version=_VERSION)
    expect(
        not (seen.listed_tags and rehearse(work, words, arguments, _NEIGHBOURS).installed),
        expected,
        found=tr("a command that can take other versions"),
        look=tr("With a range, or with no --version, Helm takes the newest that fits on the day."),
    )
    expect(
        seen.pulled <= {_VERSION},
        expected,
        found=", ".join(sorted(seen.pulled)),
        look=tr("--version is the chart's version, with no v, and not Traefik's own."),
    )


def _expect_the_names(given: Given, seen: Rehearsal) -> None:
    expect(
        given.release == "traefik",
        tr("a release named traefik"),
        found=given.release,
        look=tr("The form is `helm install NAME CHART`."),
    )
    expect(
        given.namespace == "traefik",
        tr("the namespace traefik"),
        found=given.namespace,
        look=tr("Name it with --namespace or -n, or Helm would use the context's."),
    )
    expect(
        seen.made_namespace,
        tr("a command that creates the namespace"),
        found=tr("one that fails while the namespace is absent"),
        look=tr("Helm creates it only with --create-namespace."),
    )


def _expect_no_choice_set(given: Given) -> None:
    keys = [key for key in KEYS if value_at(given.values, key.split(".")) is not UNSET]
    expect(
        not keys,
        tr("the four choices as {file} makes them", file=FILE),
        found=tr("a --set for {keys}", keys=", ".join(keys)),
        look=tr("--set beats the file, and leaves no trace in Git. Leave it out."),
    )


def _expect_a_way_back(seen: Rehearsal) -> None:
    expect(
        seen.undid,
        tr("an install that is undone if it fails"),
        found=tr("nothing that undoes it")
        if seen.waited is None
        else tr("--wait alone, which leaves a failed release in place"),
        look=tr("That is --atomic, which Helm 4 calls --rollback-on-failure."),
    )
    expect(
        0 < (seen.waited or 0) <= 300,
        tr("a time-out of five minutes at most"),
        found=tr("Helm would wait for {seconds} s", seconds=f"{seen.waited or 0:g}"),
        look=tr("Set it with --timeout, such as 90s or 2m."),
    )


def _expect_the_choices(work: Work, flags: Sequence[str]) -> None:
    manifest, refusal = render(work, *flags)
    look = tr(
        "Look at the command's other values, and at {file}: `kindlab check "
        "helm-install/write-values` reviews it.",
        file=FILE,
    )
    if refusal:
        raise refused(work, refusal, look)
    unmet = "; ".join(unmet_in_manifest(manifest))
    expect(
        not unmet, tr("the four choices as {file} makes them", file=FILE), found=unmet, look=look
    )


safe_install.preparation(fetch_helm_and_chart)


@safe_install.solution
def _(shop: Workshop) -> Solution:
    undo = "--atomic"
    with suppress(Blocked):  # the first releases of Helm 4 know only its new name
        if shop.offline_helm.ask("install", "--help", undo).refusal:
            undo = "--rollback-on-failure"
    command = (
        f"helm install traefik {_CHART} --version {_VERSION} -n traefik --create-namespace"
        f" -f {FILE} {undo} --timeout 5m"
    )
    return Solution(
        tr(
            "An exact version gives the same chart at every run, and a digest holds even if a tag "
            "is moved. --atomic waits, and uninstalls on failure; Helm 4 calls it "
            "--rollback-on-failure. To run this on kind with Helm 3, add --set "
            "service.spec.type=NodePort."
        ),
        answers={"command": command, **right_answers(_RISK)},
    )
