"""The lesson's first step: install the chart that `helm create` writes."""

from base64 import b64decode
from itertools import count

from kindlab import Fields
from kindlab.learn import Solution, Unsolved, Work, Workshop, drift, expect, task, tr

from ..lesson import SCAFFOLD_KINDS
from . import solving
from .checks import expect_deployed


@task(
    "Install Helm's sample chart",
    brief="""
        Generate Helm's sample chart, and install it as the release thu in the namespace
        {namespace}. The release must have been deployed, declare the chart's ServiceAccount,
        Service and Deployment, and still have its Deployment. No pod needs to be ready.
    """,
    hints=[
        "Helm can write a chart for you: see `helm create --help`.",
        "`helm install` takes the release's name, then the chart's folder. Mind the namespace.",
        "Run `helm create thu`, then `helm install thu ./thu -n {namespace} --create-namespace`.",
    ],
    namespace="hm",
    errata={
        "five-labels": "The lesson says that Helm adds five labels to every object. It adds only "
        "app.kubernetes.io/managed-by. The other four come from the sample chart's _helpers.tpl, "
        "so the charts of the later tasks do not have them.",
    },
)
def scaffold(work: Work) -> None:
    if not (revisions := work.revisions("thu")):
        _expect_no_other_install(work)
        revisions = work.release("thu")  # fails, and names any other namespace that has it
    expect(
        not revisions[-1].info.status.startswith("uninstall"),
        tr("the release {name} in the namespace {namespace}", name="thu", namespace=work.namespace),
        found=tr("only its history: it was uninstalled"),
        look=tr("`helm upgrade --install` installs it again."),
    )
    # Later steps of the lesson delete the Service, and may leave an upgrade failed. After a failed
    # rollback, Helm even marks the revision that is still running as superseded.
    deployed = [each for each in revisions if each.info.status == "deployed"]
    superseded = [each for each in revisions if each.info.status == "superseded"]
    if not deployed and not superseded:
        expect_deployed(work, revisions[-1])
    revision = (deployed or superseded)[-1]
    as_generated = tr("Install what `helm create` writes, with its templates and default values.")
    expect(
        _is_sample(revision.chart),
        tr("a chart that `helm create` wrote"),
        found=tr("the chart {name}, which lacks its templates", name=revision.chart.metadata.name),
        look=as_generated,
    )
    declared = drift.declared_objects(revision)
    lacking = sorted(SCAFFOLD_KINDS - {item.kind for item in declared})
    expect(
        not lacking,
        tr("the sample chart's ServiceAccount, Service and Deployment in the release"),
        found=tr("no {kinds}", kinds=", ".join(lacking)),
        look=as_generated,
    )
    for item in declared:
        if item.kind == "Deployment":
            _expect_present(work, item)


@scaffold.solution
def _(shop: Workshop) -> Solution:
    def is_usable(name: str) -> bool:  # `helm create` would write over whatever else is there
        folder = shop.folder.path / name
        if not folder.exists():
            return True
        shop.helm(f"create {name}")
        return solving.is_copy(folder, shop.shell.folder / name)

    chart = next(filter(is_usable, (f"thu-{n}" if n > 1 else "thu" for n in count(1))))
    revisions, deployment = shop.revisions("thu"), shop.api.find("deployment", "thu")
    commands = [] if (shop.folder.path / chart).exists() else [f"helm create {chart}"]
    commands += solving.freeing(shop, revisions)
    selector = {"app.kubernetes.io/instance": "thu", "app.kubernetes.io/name": "thu"}
    if deployment and deployment.spec.selector.get("matchLabels") != selector:
        commands.append(f"kubectl delete deployment thu -n {shop.namespace}")  # it is immutable
    install = f"helm upgrade --install thu ./{chart} -n {shop.namespace} --create-namespace"
    if chart != "thu":
        install += " --set nameOverride=thu"  # for the lesson's names
    elif revisions:
        install += " --reset-values"
    if any(shop.api.find(kind.lower(), "thu") for kind in SCAFFOLD_KINDS):
        install += " --take-ownership" + solving.forcing(shop, revisions[-1] if revisions else None)
    return solving.solution(
        tr("`helm create` writes the chart, and `helm install` stores it in a Secret."),
        commands=[*commands, install],
    )


def _expect_no_other_install(work: Work) -> None:
    """Names what they made in place of the release."""
    expected = tr(
        "the release {name} in the namespace {namespace}", name="thu", namespace=work.namespace
    )
    records = work.api.all("secrets", "owner=helm,name", metadata_only=True)
    others = ", ".join(sorted({record.metadata.labels.name for record in records}))
    expect(
        not work.api.find("deployment", "thu") or others,
        expected,
        found=tr("a Deployment thu, but no release"),
        look=tr("`helm template | kubectl apply` stores no release. `helm install` does."),
    )
    expect(
        not others,
        expected,
        found=tr("only releases with other names: {names}", names=others),
        look=tr("The first argument of `helm install` is the release's name."),
    )


def _is_sample(chart: Fields) -> bool:
    """By the stored templates, which keep a helper's name however the files are renamed."""
    return any(b".selectorLabels" in b64decode(each.data) for each in chart.get("templates") or [])


def _expect_present(work: Work, declared: Fields) -> None:
    name = declared.metadata.name
    live = work.api.within(declared.metadata.get("namespace") or work.namespace).find(
        "deployment", name
    )
    expected = tr("the release's Deployment {name}", name=name)
    if live is None or "deletionTimestamp" in live.metadata:
        look = tr("`helm upgrade` brings a deleted object back.")
        raise Unsolved(expected, tr("it was deleted"), look)
    expect(
        live.spec.selector == declared.spec.selector,
        expected,
        found=tr("another Deployment of that name, which selects other pods"),
        look=tr("Delete that one. `helm upgrade` then brings the release's own back."),
    )
