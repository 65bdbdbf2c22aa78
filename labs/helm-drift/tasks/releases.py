"""The learners' tasks: install the scaffold, then mend what Helm cannot see or will not touch."""

import signal
from itertools import count

from kindlab.learn import Blocked, Solution, drift, expect, task

from ..lesson import SCAFFOLD_KINDS
from .checks import digest, expect_deployed, expect_kept, expect_no_drift, forcing, uid


def install_kiosk(shop):
    shop.helm("install kiosk ./kiosk")
    shop.hand_over("kiosk")
    return {"uid": uid(shop, "deployment", "kiosk"), "manifest": digest(shop.release("kiosk")[0])}


def roll_kiosk_back(shop):
    originals = [r for r in shop.release("kiosk") if digest(r) == shop.facts["manifest"]]
    if not originals or uid(shop, "deployment", "kiosk") != shop.facts["uid"]:
        raise Blocked(f"What had to be kept is gone. {shop.start_again}")
    first = originals[0]
    return f"helm rollback kiosk {first.version} -n {shop.namespace}{forcing(shop, first)}"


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
        "helm create thu, then: helm install thu ./thu -n {namespace} --create-namespace",
    ],
    namespace="hm",
)
def scaffold(work):
    if not work.revisions("thu"):
        expect(
            not work.api.find("deployment", "thu"),
            f"the release thu in the namespace {work.namespace}",
            found="a Deployment thu, but no release",
            look="`helm template | kubectl apply` stores no release. `helm install` does.",
        )
    revisions = work.release("thu")
    # Later steps of the lesson delete the Service, and may leave an upgrade failed.
    deployed = [revision for revision in revisions if revision.info.status == "deployed"]
    latest = (deployed or revisions)[-1]
    expect_deployed(work, latest)
    declared = {item.kind: item.metadata.name for item in drift.declared_objects(latest)}
    expect(
        declared.keys() >= SCAFFOLD_KINDS,
        "the sample chart's ServiceAccount, Service and Deployment in the release",
        found=f"no {' and no '.join(sorted(SCAFFOLD_KINDS - declared.keys()))}",
        look="Install what `helm create` writes, with its templates and default values.",
    )
    work.get("deployment", declared["Deployment"], "`helm upgrade` brings a deleted object back.")


@scaffold.solution
def _(shop):
    def is_usable(name):  # `helm create` would write over whatever else is there
        folder = shop.folder.path / name
        templates = [folder / "templates" / f"{kind.lower()}.yaml" for kind in SCAFFOLD_KINDS]
        return not folder.exists() or all(template.is_file() for template in templates)

    chart = next(filter(is_usable, (f"thu-{n}" if n > 1 else "thu" for n in count(1))))
    install = f"helm upgrade --install thu ./{chart} -n {shop.namespace} --create-namespace"
    if shop.revisions("thu"):
        install += " --reset-values"
    elif shop.api.find("deployment", "thu"):
        install += " --take-ownership"
    return Solution(
        "`helm create` writes the chart, and the install stores it in a Secret beside its objects.",
        commands=[f"helm create {chart}"] * (not (shop.folder.path / chart).exists()) + [install],
    )


@task(
    "Repair a drifted release",
    brief="""
        Somebody has been at the release kiosk in {namespace} with kubectl, and Helm still calls
        it deployed. Its chart is in ./kiosk. Make the live objects match the manifest again, with
        nothing missing, changed or added by hand, and end with the latest revision deployed.
        The manifest must declare what it declares now, and the Deployment must not be recreated.
    """,
    hints=[
        "`kindlab drift -n {namespace}` lists the differences. There are four.",
        "An upgrade or a rollback applies the manifest again. Helm 4 needs --force-conflicts "
        "to take back a field that kubectl changed.",
        "Neither removes a field that the chart never set: "
        "kubectl set env deployment/kiosk DEBUG- -n {namespace}",
    ],
    namespace="hm",
)
def repair(work):
    expect_kept(work, "deployment", "kiosk", "That takes a real service down.")
    latest = work.release("kiosk")[-1]
    expect_deployed(work, latest)
    expect(
        digest(latest) == work.facts["manifest"],
        "the manifest that the release had at the start",
        found=f"revision {latest.version} declares something else",
        look="Bring the cluster to the manifest, not the manifest to the cluster. Roll back.",
    )
    expect_no_drift(work, "kiosk")


@repair.scene
def _(shop):
    facts = install_kiosk(shop)
    shop.kubectl("scale deployment kiosk --replicas=0")
    shop.kubectl("set env deployment/kiosk DEBUG=1")
    shop.kubectl.patch("configmap kiosk", {"data": {"greeting": "Closed"}})
    shop.kubectl("delete service kiosk")
    return facts


@repair.solution
def _(shop):
    return Solution(
        "A rollback applies the stored manifest, which restores the Service and the fields that "
        "the chart sets. Helm leaves alone the variable that was added by hand.",
        commands=[
            f"kubectl set env deployment/kiosk DEBUG- -n {shop.namespace}",
            roll_kiosk_back(shop),
        ],
    )


@task(
    "Adopt an object into a release",
    brief="""
        The ConfigMap menu in {namespace} was made with kubectl. The chart in ./menu, installed
        there as the release menu, renders that ConfigMap once its value `dish` is set. Make the
        ConfigMap a part of the release, without recreating it and with the dish that it has now.
        End with the latest revision deployed, and the release's objects matching its manifest.
    """,
    hints=[
        "Try the upgrade with --set dish=..., and read why Helm refuses.",
        "Helm knows its objects by the label app.kubernetes.io/managed-by=Helm and the "
        "annotations meta.helm.sh/release-name and meta.helm.sh/release-namespace.",
        "Set those three with kubectl, or pass --take-ownership, and run: "
        "helm upgrade menu ./menu -n {namespace} --set dish=pho",
    ],
    namespace="hm",
)
def adopt(work):
    expect_kept(work, "configmap", "menu", "Adoption keeps the object, and whatever relies on it.")
    menu, latest = work.get("configmap", "menu"), work.release("menu")[-1]
    expect_deployed(work, latest)
    marks = menu.metadata.get("labels", {}) | menu.metadata.get("annotations", {})
    wanted = {
        "app.kubernetes.io/managed-by": "Helm",
        "meta.helm.sh/release-name": "menu",
        "meta.helm.sh/release-namespace": work.namespace,
    }
    lacking = [f"{key}={value}" for key, value in wanted.items() if marks.get(key) != value]
    expect(
        not lacking,
        "Helm's label and two annotations on the ConfigMap menu",
        found=f"it lacks {', '.join(lacking)}",
        look="Helm takes an object over only if it has all three, or with --take-ownership.",
    )
    declared = [(item.kind, item.metadata.name) for item in drift.declared_objects(latest)]
    expect(
        ("ConfigMap", "menu") in declared,
        "the ConfigMap menu in the release's manifest",
        found=f"revision {latest.version} does not declare it",
        look="The marks only allow the adoption. It takes an upgrade that renders the ConfigMap.",
    )
    dish = menu.get("data", {}).get("dish")
    expect(
        dish == "pho",
        "the dish that the ConfigMap had, pho",
        found=f"dish: {dish}",
        look="The chart's values overwrite an adopted object. Upgrade with the value that it had.",
    )
    expect_no_drift(work, "menu")


@adopt.scene
def _(shop):
    shop.helm("install menu ./menu")
    shop.kubectl("create configmap menu --from-literal=dish=pho")
    shop.hand_over("menu")
    return {"uid": uid(shop, "configmap", "menu")}


@adopt.solution
def _(shop):
    if uid(shop, "configmap", "menu") != shop.facts["uid"]:
        raise Blocked(f"What had to be kept is gone. {shop.start_again}")
    shop.hand_over("menu")  # they may be in another folder by now
    menu, force = f"configmap menu -n {shop.namespace}", forcing(shop, shop.release("menu")[-1])
    return Solution(
        "The label and the annotations let Helm take the ConfigMap over, and the upgrade does it.",
        commands=[
            f"kubectl label {menu} --overwrite app.kubernetes.io/managed-by=Helm",
            f"kubectl annotate {menu} --overwrite meta.helm.sh/release-name=menu "
            f"meta.helm.sh/release-namespace={shop.namespace}",
            f"helm upgrade menu ./menu -n {shop.namespace} --set dish=pho{force}",
        ],
    )


@task(
    "Remove an orphaned PVC",
    brief="""
        No pod mounts either of the two PVCs in {namespace}. One was left behind by
        `helm uninstall`, and nobody wants its data. The other is still needed. Delete the orphan.
        Keep the other PVC, and the StatefulSet that it belongs to.
    """,
    hints=[
        "A StatefulSet names its claims TEMPLATE-STATEFULSET-ORDINAL.",
        "Compare `kubectl get pvc,statefulsets -n {namespace}`. A StatefulSet with no replicas "
        "still has a use for its claims.",
        "`kindlab drift -n {namespace}` names the orphan. Helm cannot delete it, but kubectl can.",
    ],
    namespace="hm",
)
def orphan(work):
    expect_kept(work, "persistentvolumeclaim", "data-north-0", "north was only scaled to zero.")
    expect(
        work.api.find("statefulset", "north"),
        "the StatefulSet north",
        found="it is gone, which makes an orphan of data-north-0 too",
        look=work.start_again,
    )
    claim = work.api.find("persistentvolumeclaim", "data-south-0")
    if work.api.find("statefulset", "south"):
        found = "south is installed again, and has the old claim back"
        look = "Uninstall it. That leaves the claim, which is not in the manifest, to kubectl."
    elif claim and "deletionTimestamp" in claim.metadata:
        found, look = "it is Terminating", "A claim goes once no pod uses it."
    else:
        found = "both PVCs are still there"
        look = f"`kubectl get pvc,statefulsets -n {work.namespace}`: whose StatefulSet is gone?"
    expect(claim is None, "the orphaned PVC to be gone", found=found, look=look)


@orphan.scene
def _(shop):
    for name in ("north", "south"):
        shop.helm(f"install {name} ./ledger")
    for name in ("north", "south"):
        shop.wait.until(
            f"the claim of {name} is bound",
            lambda name=name: shop.api.get("persistentvolumeclaim", f"data-{name}-0").status.phase,
            equals="Bound",
        )
    shop.helm("upgrade north ./ledger --set replicas=0")
    shop.helm("uninstall south")
    shop.wait.until("the pods are gone", lambda: len(shop.api.all("pods")), equals=0)
    return {"uid": uid(shop, "persistentvolumeclaim", "data-north-0")}


@orphan.solution
def _(shop):
    if shop.api.find("statefulset", "south"):
        raise Blocked(
            f"Your StatefulSet south in {shop.namespace} uses the claim. Remove it first."
        )
    return Solution(
        "The StatefulSet controller made the claim, so it is in no manifest, and Helm left it.",
        commands=[f"kubectl delete pvc data-south-0 -n {shop.namespace} --ignore-not-found"],
    )


@task(
    "Free a release that is stuck in pending-upgrade",
    brief="""
        Helm was killed while it upgraded the release kiosk in {namespace} to a bad value, and now
        refuses every upgrade. The chart is in ./kiosk. End with the latest revision deployed,
        declaring what revision 1 declared, and with the live objects matching it. The Deployment
        must not be recreated.
    """,
    hints=[
        "`helm history kiosk -n {namespace}` shows the revision that never ended.",
        "Waiting will not help, nor would --atomic have: the Helm that was to finish it is dead. "
        "One command that writes a new revision does not mind a pending one.",
        "helm rollback kiosk 1 -n {namespace}",
    ],
    namespace="hm",
)
def unstick(work):
    expect_kept(work, "deployment", "kiosk", "Reinstalling takes a real service down.")
    latest = work.release("kiosk")[-1]
    expect_deployed(work, latest)
    expect(
        digest(latest) == work.facts["manifest"],
        "the manifest of revision 1",
        found=f"revision {latest.version} declares something else",
        look="The release is free, but not back where it was. Roll back to revision 1.",
    )
    selector = work.get("deployment", "kiosk").spec.template.spec.get("nodeSelector", {})
    expect(
        selector.get("kubernetes.io/os") != "plan9",
        "the Deployment as revision 1 declared it",
        found="it still asks for plan9 nodes, as the killed upgrade left it",
        look="Deleting a revision's Secret changes only Helm's records. Upgrade or roll back.",
    )
    expect_no_drift(work, "kiosk")


@unstick.scene
def _(shop):
    def system():
        return shop.api.get("deployment", "kiosk").spec.template.spec.nodeSelector.values()

    facts = install_kiosk(shop)
    # No node runs that system, so Helm would wait to the end of its time-out.
    with shop.helm.background("upgrade kiosk ./kiosk --set os=plan9 --wait --timeout 10m") as helm:
        shop.wait.until("the upgrade has reached the Deployment", system, contains="plan9")
        helm.send(signal.SIGKILL)  # on any other signal it would record a failure
        helm.finish()
    return facts


@unstick.solution
def _(shop):
    return Solution(
        "A rollback does not wait for the pending revision. It applies the old manifest as a new "
        "one, which also undoes the half of the upgrade that reached the cluster.",
        commands=[roll_kiosk_back(shop)],
    )
