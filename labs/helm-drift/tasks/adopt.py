"""Ownership: the label and the two annotations by which Helm knows its objects."""

from kindlab import Fields
from kindlab.learn import Solution, Work, Workshop, drift, expect, task, tr

from . import solving
from .checks import expect_deployed, expect_kept, expect_no_drift, is_kept, uid

LABEL = "app.kubernetes.io/managed-by"


@task(
    "Adopt an object into a release",
    brief="""
        The ConfigMap menu in {namespace} was made with kubectl. The chart in ./menu, installed
        there as the release menu, renders that ConfigMap once its value `dish` is set. Make the
        ConfigMap a part of the release, without recreating it and with the dish that it has now.
        End with the latest revision deployed, and the release's objects matching its manifest,
        with nothing added by hand but Helm's own label and annotations.
    """,
    hints=[
        "`kubectl get configmap menu -n {namespace} -o yaml` shows the dish. Try the upgrade with "
        "that value, and read why Helm refuses.",
        "Helm knows its objects by the label app.kubernetes.io/managed-by=Helm and the "
        "annotations meta.helm.sh/release-name and meta.helm.sh/release-namespace.",
        "Set those three with kubectl and upgrade, or let Helm set them: "
        "`helm upgrade menu ./menu -n {namespace} --set dish=pho --take-ownership`.",
    ],
    namespace="hm",
    files=["menu"],
    errata={
        "adopt-by-hand": "On Helm 4, the lesson's way to take an object over works only if the "
        "object agrees with the chart. If a field differs, the upgrade fails with a conflict, "
        "where Helm 3 overwrites the field.",
    },
)
def adopt(work: Work) -> None:
    why = tr("Adoption keeps the object, and whatever relies on it.")
    expect_kept(work, "ConfigMap", "menu", why)
    menu, latest = work.get("configmap", "menu"), work.release("menu")[-1]
    if (latest.get("config") or {}).get("dish") in ("pho", None):
        expect_deployed(work, latest)
    else:  # forcing a conflict would lose the dish
        conflict = tr(
            "Helm 4 met a conflict, because your dish is not the ConfigMap's. Use its own."
        )
        expect_deployed(work, latest, after_conflict=conflict)
    _expect_marks(work, menu)
    declared = [
        (item.kind, item.metadata.get("namespace") or work.namespace, item.metadata.name)
        for item in drift.declared_objects(latest)
    ]
    expect(
        ("ConfigMap", work.namespace, "menu") in declared,
        tr("the ConfigMap menu in the release's manifest"),
        found=tr("revision {number} does not declare it", number=latest.version),
        look=tr(
            "The marks only allow the adoption. It takes an upgrade that renders the ConfigMap."
        ),
    )
    dish = menu.get("data", {}).get("dish")
    expect(
        dish == "pho",
        tr("the dish that the ConfigMap had, pho"),
        found=tr("no dish") if dish is None else f"dish: {dish}",
        look=tr("The chart's values overwrite an adopted object. Upgrade with the dish it had."),
    )
    expect_no_drift(work, "menu")


@adopt.scene
def _(shop: Workshop) -> dict[str, str]:
    shop.helm("install menu ./menu")
    shop.kubectl("create configmap menu --from-literal=dish=pho")
    return {"uid": uid(shop, "ConfigMap", "menu")}


@adopt.solution
def _(shop: Workshop) -> Solution:
    where = f"-n {shop.namespace}"
    annotations = " ".join(f"{key}={value}" for key, value in _annotations(shop).items())
    upgrade = f"helm upgrade --install menu {solving.unedited_chart(shop, 'menu')} {where}"
    upgrade += " --set dish=pho"
    if not is_kept(shop, "ConfigMap", "menu"):
        return solving.after_starting_again(shop, f"{upgrade} --take-ownership")

    revisions, menu = shop.revisions("menu"), shop.get("configmap", "menu")
    force = solving.forcing(shop, revisions[-1] if revisions else None)
    if _has_additions(shop, menu) or solving.additions(shop, "menu"):
        force = solving.replacing(shop)
    return solving.solution(
        tr("The label and the annotations allow the adoption, and the upgrade carries it out."),
        commands=[
            f"kubectl label configmap menu {where} --overwrite {LABEL}=Helm",
            f"kubectl annotate configmap menu {where} --overwrite {annotations}",
            *solving.freeing(shop, revisions),
            upgrade + force,
        ],
    )


def _annotations(work: Work) -> dict[str, str]:
    return {"meta.helm.sh/release-name": "menu", "meta.helm.sh/release-namespace": work.namespace}


def _expect_marks(work: Work, menu: Fields) -> None:
    labels, annotations = menu.metadata.get("labels", {}), menu.metadata.get("annotations", {})
    faults = []
    marks = [(LABEL, "Helm", labels, annotations)]
    marks += [(key, value, annotations, labels) for key, value in _annotations(work).items()]
    for key, value, right_place, wrong_place in marks:
        if key in right_place:
            if right_place[key] != value:
                faults.append(
                    tr(
                        "{key} is {found}, not {value}",
                        key=key,
                        found=right_place[key],
                        value=value,
                    )
                )
        elif key not in wrong_place:
            faults.append(tr("it lacks {mark}", mark=f"{key}={value}"))
        elif key == LABEL:
            faults.append(tr("{key} is an annotation, and must be a label", key=key))
        else:
            faults.append(tr("{key} is a label, and must be an annotation", key=key))
    expect(
        not faults,
        tr("Helm's label and two annotations on the ConfigMap menu"),
        found="; ".join(faults),
        look=tr("Helm takes an object over only if it has all three, or with --take-ownership."),
    )


def _has_additions(work: Work, menu: Fields) -> bool:
    """Drift does not look at the ConfigMap until a release declares it."""
    marks = {*menu.metadata.get("labels", {}), *menu.metadata.get("annotations", {})}
    return bool(marks - {LABEL, *_annotations(work)} or {*menu.get("data", {})} - {"dish"})
