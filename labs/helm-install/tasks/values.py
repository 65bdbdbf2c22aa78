"""En pratique, steps 1 and 2: write Traefik's values, and see what they render."""

from dataclasses import replace

from kindlab.learn import Blocked, Solution, Work, Workshop, YamlFile, expect, task, tr

from .choices import FILE, SOLUTION, unmet_in_manifest
from .reference import reference_for
from .review import Remarks, review
from .supplies import ARCHIVE, fetch_helm_and_chart, render

_MOST_REMARKS = 8


@task(
    "Write Traefik's values",
    brief=f"""
        Write {FILE}, with four choices for the Traefik chart:
          - two replicas;
          - a disruption budget that lets one of the two pods leave, and keeps the other;
          - the Gateway API provider on;
          - the chart's own Gateway off.
        Repeat none of the chart's defaults. You may add other keys of the chart, with values of
        the right type, unless they undo a choice or turn off the GatewayClass.
        """,
    hints=[
        f"`helm show values {ARCHIVE}` shows each key in its place.",
        "The choices are under deployment, podDisruptionBudget, providers and gateway.",
        "Set deployment.replicas, podDisruptionBudget.enabled and .minAvailable, "
        "providers.kubernetesGateway.enabled and gateway.enabled, as nested keys with no quotes.",
    ],
    errata={
        "template-shows-crds": "The lesson says that `helm template` shows the resource "
        "definitions that a chart creates. It leaves out all of Traefik's unless you add "
        "--include-crds."
    },
)
def write_values(work: Work) -> None:
    file = work.folder.read(FILE)
    is_cut_short = len(file.documents) > 1 and work.helm_setting.startswith("3")
    as_read = replace(file, documents=file.documents[:1]) if is_cut_short else file
    remarks = review(as_read, reference_for(work))
    found = [*_faults(work, file, remarks), *remarks.copies]
    if found and is_cut_short:
        found.insert(0, tr("Helm 3 reads only the first document. Remove the --- lines."))
    if found:
        found[:0] = _repeated_keys(file)
    if (more := len(found) - _MOST_REMARKS) > 0:
        found[_MOST_REMARKS:] = [tr("and {count} more", count=more)]
    expect(
        not found,
        tr("the four choices, and only what differs from the chart's defaults"),
        found="\n  ".join([tr("in {file},", file=file.path.name), *found]),
        look=tr(
            "Compare with `helm show values {chart}`. A copied default stays behind when the "
            "chart's own moves on, so keep only what you change.",
            chart=ARCHIVE,
        ),
    )


def _repeated_keys(file: YamlFile) -> list[str]:
    return [
        tr(
            "line {first} and line {second} both have the key {key}, and Helm keeps only the "
            "second. Merge the two.",
            key=key,
            first=first,
            second=second,
        )
        for key, first, second in file.repeated
    ]


def _faults(work: Work, file: YamlFile, remarks: Remarks) -> list[str]:
    if remarks.mistakes:
        return [*remarks.mistakes, *remarks.missed]
    try:
        saved = work.offline_helm.saved(file.path.name, file.text.encode())
        manifest, refusal = render(work, f"--values={saved}")
    except Blocked:
        # The lesson says what its own keys do. Only the chart can say what others do.
        if remarks.missed or remarks.copies or remarks.has_only_choices:
            return remarks.missed
        raise
    if refusal:
        return [tr("Helm refuses it: {error}.", error=refusal), *remarks.missed]
    unmet = list(unmet_in_manifest(manifest))
    return (remarks.missed or unmet) if unmet else []


write_values.preparation(fetch_helm_and_chart)


@write_values.solution
def _(shop: Workshop) -> Solution:
    return Solution(
        tr(
            "Each key differs from the chart's default. With two pods and a budget of one, a node "
            "can be drained while Traefik goes on serving."
        ),
        files={FILE: SOLUTION},
    )
