"""A learner's Deployment as it is now, and the revisions that its ReplicaSets stand for."""

import re
from collections import Counter
from collections.abc import Sequence

from kindlab import Fields, is_ready, pod_state, selector_of
from kindlab.learn import PROOF_SECONDS, Unsolved, Work, expect, tr, unproven_container

_REVISION = "deployment.kubernetes.io/revision"


def is_nginx(image: str) -> bool:
    return bool(re.match(r"(.*/)?nginx([:@]|$)", image))


def version_in(image: str) -> str | None:
    """`1.29` for any tag that starts so, whether or not such an image exists."""
    match = re.match(r"(?:.*/)?nginx:(\d+\.\d+)(?!\d)", image)
    return match[1] if match else None


def container(item: Fields) -> Fields:
    """nginx's, or else the first, in a pod or in the template of a Deployment or a ReplicaSet."""
    containers: list[Fields] = item.spec.get("template", item).spec.containers
    return next((each for each in containers if is_nginx(each.image)), containers[0])


def version(item: Fields) -> str | None:
    return version_in(container(item).image)


def asks_for(item: Fields, image: str) -> bool:
    """Some clusters send every pod to a registry of their own, or pin its digest."""
    return len({re.sub(r".*/|@.*", "", each) for each in (container(item).image, image)}) == 1


def annotation(item: Fields, key: str) -> str:
    return str(item.metadata.get("annotations", {}).get(key, ""))


def revision(item: Fields) -> int:
    return int(annotation(item, _REVISION) or 0)


def numbers(replica_set: Fields) -> list[int]:
    """Every revision that it has been: a ReplicaSet that is used again remembers the others."""
    earlier = re.findall(r"\d+", annotation(replica_set, f"{_REVISION}-history"))
    return [*map(int, earlier), revision(replica_set)]


def history(work: Work, deployment: Fields) -> list[Fields]:
    """Its ReplicaSets, the current one last."""
    found = work.api.all("replicasets", selector_of(deployment))
    return sorted((each for each in found if owner(each, [deployment])), key=revision)


def by_number(replica_sets: Sequence[Fields]) -> dict[int, Fields]:
    """The ReplicaSet of each revision that there has been, as far as they remember, in order."""
    found = {number: each for each in replica_sets for number in numbers(each)}
    return {number: found[number] for number in sorted(found)}


def listed(replica_sets: Sequence[Fields]) -> str:
    images = [f"{n}: {container(each).image}" for n, each in by_number(replica_sets).items()]
    return ", ".join(images) or tr("no revision")


def available(item: Fields) -> int:
    return int(item.status.get("availableReplicas", 0))


def owner(item: Fields, candidates: Sequence[Fields]) -> Fields | None:
    uids = {found.uid for found in item.metadata.get("ownerReferences", [])}
    return next((each for each in candidates if each.metadata.uid in uids), None)


def unproven(pod: Fields) -> Fields | None:
    """A pod that crashes is ready between crashes, so a doubtful one has to last a while."""
    altered = {each.name for each in pod.spec.containers if each.keys() & {"command", "args"}}
    return unproven_container(pod, altered)


def expect_replicas(deployment: Fields, least: int, look: str) -> None:
    replicas = deployment.spec.replicas
    expected = tr("at least {count} replicas", count=least)
    expect(replicas >= least, expected, found=str(replicas), look=look)


def expect_not_paused(work: Work, deployment: Fields) -> None:
    expect(
        not deployment.spec.get("paused"),
        tr("{name} free to roll out", name=deployment.metadata.name),
        found=tr("it is paused: changes to its template are recorded, and start nothing"),
        look=f"`kubectl rollout resume {_named(work, deployment)}`",
    )


def expect_rolled_out(work: Work, deployment: Fields) -> None:
    """What `kubectl rollout status` waits for, with pods that are the template's and stay up."""
    wanted, status, named = deployment.spec.replicas, deployment.status, _named(work, deployment)
    expect_not_paused(work, deployment)
    expect(
        wanted,
        tr("{name} running pods", name=deployment.metadata.name),
        found=tr("it is scaled to 0, where any rollout counts as complete"),
        look=tr("Scale it up again with `kubectl scale`."),
    )
    replica_sets = history(work, deployment)
    pods = [pod for pod in work.api.pods(selector_of(deployment)) if owner(pod, replica_sets)]
    updated = status.get("updatedReplicas", 0)
    states = Counter("Ready" if is_ready(pod) else pod_state(pod) for pod in pods)
    expect(
        status.get("observedGeneration") == deployment.metadata.generation
        and updated == status.get("replicas") == available(deployment) == wanted,
        tr("a finished rollout, with {count} of {count} up to date and available", count=wanted),
        found=tr(
            "up to date on {image}: {updated}; available in all: {available}; pods: {states}",
            image=container(deployment).image,
            updated=updated,
            available=available(deployment),
            states=", ".join(f"{n} {state}" for state, n in sorted(states.items())) or 0,
        ),
        look=tr(
            "`kubectl rollout status {deployment}` waits for it. If it does not move, "
            "`kubectl describe` a new pod.",
            deployment=named,
        ),
    )
    for pod in pods:
        _expect_same_image(pod, deployment)
        _expect_steady(work, pod)


def _expect_same_image(pod: Fields, deployment: Fields) -> None:
    running, wanted = container(pod).image, container(deployment).image
    expect(
        asks_for(deployment, running),
        tr("pods that run the template's image, {image}", image=wanted),
        found=tr("{pod} runs {image}", pod=pod.metadata.name, image=running),
        look=tr("Change the Deployment, not its pods: each new pod is made from its template."),
    )


def _expect_steady(work: Work, pod: Fields) -> None:
    if not (status := unproven(pod)):
        return
    values = {"pod": pod.metadata.name, "seconds": PROOF_SECONDS}
    raise Unsolved(
        tr("pods that stay up"),
        tr("{pod} has restarted, and has not lasted {seconds} s", **values)
        if status.restartCount
        else tr("{pod} replaces nginx's own command, and has not lasted {seconds} s", **values),
        tr(
            "Read `kubectl logs {pod} -n {namespace}`. If all is well, check again shortly.",
            pod=pod.metadata.name,
            namespace=work.namespace,
        ),
    )


def _named(work: Work, deployment: Fields) -> str:
    return f"deployment/{deployment.metadata.name} -n {work.namespace}"
