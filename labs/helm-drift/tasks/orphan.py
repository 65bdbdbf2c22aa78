"""What `helm uninstall` leaves behind: the claims that a StatefulSet made."""

from kindlab import Fields, names
from kindlab.learn import Solution, Unsolved, Work, Workshop, task, tr

from . import solving
from .checks import expect_kept, is_kept, uid

CLAIM = "PersistentVolumeClaim"
NEEDED, ORPHAN = "data-north-0", "data-south-0"


@task(
    "Remove an orphaned PVC",
    brief="""
        No pod mounts either of the two PVCs in {namespace}. One was left behind by
        `helm uninstall`, and nobody wants its data. The other is still needed. Delete the orphan.
        Keep the other PVC, and the StatefulSet that it belongs to, without recreating either.

        Both came from the chart in ./ledger. To repeat the lesson's comparison in another
        namespace, ./scratch is a chart that declares its PVC among its templates.
    """,
    hints=[
        "A StatefulSet names its claims TEMPLATE-STATEFULSET-ORDINAL.",
        "Compare the two lists of `kubectl get pvc,statefulsets -n {namespace}`. A StatefulSet "
        "with no replicas still has a use for its claims.",
        "`kindlab drift -n {namespace}` names the orphan. Helm cannot delete it, but kubectl can.",
    ],
    namespace="hm",
    files=["ledger", "scratch"],
)
def orphan(work: Work) -> None:
    expect_kept(work, CLAIM, NEEDED, tr("north was only scaled to zero."))
    why = tr("Without it, data-north-0 is an orphan too.")
    expect_kept(work, "StatefulSet", "north", why, fact="statefulset")
    if (claim := _orphan(work)) is None:
        return
    if work.api.find("statefulset", "south"):
        found = tr("south is installed again, and has the old claim back")
        look = tr("Uninstall it. That leaves the claim, which is not in the manifest, to kubectl.")
    elif "deletionTimestamp" not in claim.metadata:
        found = tr("both PVCs are still there")
        listing = f"kubectl get pvc,statefulsets -n {work.namespace}"
        look = tr("Run `{command}`, and see whose StatefulSet is gone.", command=listing)
    elif pods := _users(work):
        found = tr("it is Terminating, and these pods use it: {pods}", pods=", ".join(names(pods)))
        look = tr("A claim goes once no pod uses it.")
    else:
        finalizers = ", ".join(claim.metadata.get("finalizers", []))
        found = tr("it is Terminating, and waits for: {finalizers}", finalizers=finalizers)
        look = tr("Check again in a moment. A claim goes once it has no finalizer.")
    raise Unsolved(tr("the orphaned PVC to be gone"), found, look)


@orphan.scene
def _(shop: Workshop) -> dict[str, str]:
    def phases() -> list[str]:
        return [shop.api.get(CLAIM.lower(), name).status.phase for name in (NEEDED, ORPHAN)]

    for name in ("north", "south"):
        shop.helm(f"install {name} ./ledger")
    shop.wait.until(tr("both claims are bound"), phases, equals=["Bound", "Bound"])
    shop.helm("upgrade north ./ledger --set replicas=0")
    shop.helm("uninstall south")
    shop.wait.until(
        tr("the pods are gone"), lambda: len(shop.api.all("pods", "app in (north,south)")), equals=0
    )
    return {
        "uid": uid(shop, CLAIM, NEEDED),
        "orphan": uid(shop, CLAIM, ORPHAN),
        "statefulset": uid(shop, "StatefulSet", "north"),
    }


@orphan.solution
def _(shop: Workshop) -> Solution:
    where = f"-n {shop.namespace}"
    delete = f"kubectl delete pvc {ORPHAN} {where} --ignore-not-found"
    if not is_kept(shop, CLAIM, NEEDED) or not is_kept(shop, "StatefulSet", "north", "statefulset"):
        return solving.after_starting_again(shop, delete)

    why = tr(
        "The StatefulSet controller made the claim, so it is in no manifest, and Helm left it."
    )
    commands = []
    if shop.api.find("statefulset", "south"):
        commands.append(f"kubectl scale statefulset south --replicas=0 {where}")
    if pods := names(_users(shop)):
        commands.append(f"kubectl delete pod {' '.join(pods)} {where} --ignore-not-found")
    if commands:
        why += " " + tr("A claim goes once no pod uses it.")
    return Solution(why, commands=[*commands, delete])


def _orphan(work: Work) -> Fields | None:
    """A claim of that name that was made after the orphan went is another claim."""
    claim = work.api.find(CLAIM.lower(), ORPHAN)
    if claim and claim.metadata.uid == work.facts.get("orphan", claim.metadata.uid):
        return claim
    return None


def _users(work: Work) -> list[Fields]:
    return [
        pod
        for pod in work.api.all("pods")
        for volume in pod.spec.get("volumes", [])
        if volume.get("persistentVolumeClaim", {}).get("claimName") == ORPHAN
    ]
