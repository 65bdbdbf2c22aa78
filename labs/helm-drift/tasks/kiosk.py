"""The release kiosk, which two tasks damage and ask to have back as it was installed."""

import hashlib
import json

from kindlab import Fields
from kindlab.learn import Solution, Unsolved, Work, Workshop, drift, tr

from . import solving
from .checks import is_kept, uid


def install(shop: Workshop) -> dict[str, str]:
    # `finish` leaves a Service that the learner restored with kubectl, and Helm would refuse it.
    takes_over = " --take-ownership" if shop.api.find("service", "kiosk") else ""
    force = takes_over and solving.forcing(shop, None)
    shop.helm(f"install kiosk ./kiosk{takes_over}{force}")
    return {"uid": uid(shop, "Deployment", "kiosk"), "manifest": digest(shop.release("kiosk")[0])}


def digest(revision: Fields) -> str:
    """Of the objects, since Helm 3 and 4 space the same manifest differently."""
    objects = sorted(json.dumps(item, sort_keys=True) for item in drift.declared_objects(revision))
    return hashlib.sha256("".join(objects).encode()).hexdigest()


def latest_revision(work: Work) -> Fields:
    if not (revisions := work.revisions("kiosk")):
        raise Unsolved(
            tr(
                "the release {name} in the namespace {namespace}",
                name="kiosk",
                namespace=work.namespace,
            ),
            tr("its objects, but none of the Secrets in which Helm keeps it"),
            tr("Install the chart again under that name. Helm knows its objects, and keeps them."),
        )
    return revisions[-1]


def pod_spec(work: Work) -> Fields:
    return Fields(work.get("deployment", "kiosk").spec.template.spec)


def restored(shop: Workshop, why: str, *, removing: str = "") -> Solution:
    """`removing` is the variable that the scene added, if it is the one that uses kubectl."""
    where = f"-n {shop.namespace}"
    commands = [f"kubectl set env deployment/kiosk {removing}- {where}"] if removing else []
    if not is_kept(shop, "Deployment", "kiosk"):
        rollback = f"helm rollback kiosk 1 {where}{solving.forcing(shop, None) if removing else ''}"
        return solving.after_starting_again(shop, *commands, rollback)

    revisions = shop.revisions("kiosk")
    if original := next((r for r in revisions if digest(r) == shop.facts["manifest"]), None):
        command = f"helm rollback kiosk {original.version} {where}"
        force = solving.forcing(shop, original)
    else:
        why = tr(
            "No stored revision has the first manifest any more, so the chart renders it again."
        )
        chart = solving.unedited_chart(shop, "kiosk")
        commands += solving.freeing(shop, revisions)
        command = f"helm upgrade --install kiosk {chart} {where} --reset-values"
        force = solving.forcing(shop, revisions[-1] if revisions else None)
    if any(not path.endswith(f"env[name={removing}]") for path in solving.additions(shop, "kiosk")):
        force = solving.replacing(shop)
    return solving.solution(why, [*commands, command + force])
