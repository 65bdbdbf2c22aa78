"""What the tasks read from a learner's Deployment, and the commands that their solutions share."""

import re
from collections import Counter

from kindlab import is_ready, pod_state, selector_of
from kindlab.learn import PROOF_SECONDS, Unsolved, expect, unproven_container

_REVISION = "deployment.kubernetes.io/revision"


def container(item):
    """The first, in the template of a Deployment or a ReplicaSet."""
    return item.spec.template.spec.containers[0]


def version(item):
    """`1.29` for any spelling of that nginx, and None for another image."""
    match = re.match(r"(?:.*/)?nginx:(\d+\.\d+)(?!\d)", container(item).image)
    return match and match[1]


def annotation(item, key):
    return item.metadata.get("annotations", {}).get(key, "")


def revision(item):
    return int(annotation(item, _REVISION) or 0)


def numbers(replica_set):
    """Every revision that it has been: a ReplicaSet that is used again remembers the others."""
    earlier = re.findall(r"\d+", annotation(replica_set, f"{_REVISION}-history"))
    return [*map(int, earlier), revision(replica_set)]


def history(work, deployment):
    """Its ReplicaSets, the current one last."""
    found = work.api.all("replicasets", selector_of(deployment))
    return sorted((each for each in found if _owned(each, [deployment])), key=revision)


def listed(replica_sets):
    return ", ".join(f"{revision(r)}: {container(r).image}" for r in replica_sets) or "none"


def available(item):
    return item.status.get("availableReplicas", 0)


def expect_not_paused(work, deployment):
    expect(
        not deployment.spec.get("paused"),
        f"{deployment.metadata.name} free to roll out",
        found="it is paused: changes to its template are recorded, and start nothing",
        look=f"`kubectl rollout resume {_named(work, deployment)}`",
    )


def expect_original(work, deployment):
    expect(
        deployment.metadata.uid == work.facts["uid"],
        f"the same Deployment {deployment.metadata.name}, changed in place",
        found="a new one: deleting the old one stopped its pods and threw its history away",
        look=work.start_again,
    )


def expect_rolled_out(work, deployment):
    """What `kubectl rollout status` waits for, and pods that stay up."""
    wanted, status = deployment.spec.replicas, deployment.status
    expect(
        wanted,
        f"{deployment.metadata.name} running pods",
        found="it is scaled to 0, where any rollout counts as complete",
        look="`kubectl scale` it up again.",
    )
    replica_sets = history(work, deployment)
    pods = _pods(work, deployment, replica_sets)
    updated = status.get("updatedReplicas", 0)
    states = Counter("ready" if is_ready(pod) else pod_state(pod) for pod in pods)
    expect(
        status.get("observedGeneration") == deployment.metadata.generation
        and updated == status.get("replicas") == available(deployment) == wanted,
        f"a finished rollout, with {wanted} of {wanted} pods up to date and available",
        found=f"{updated} up to date on {container(deployment).image}, and "
        f"{available(deployment)} available in all (pods: "
        f"{', '.join(f'{count} {state}' for state, count in sorted(states.items())) or 'none'})",
        look=f"`kubectl rollout status {_named(work, deployment)}` waits for it. If it does not "
        "move, `kubectl describe` a new pod.",
    )
    expect_steady(work, deployment, replica_sets)


def expect_steady(work, deployment, replica_sets):
    """A pod that crashes is ready between crashes, so a doubtful one has to last a while."""
    for pod in _pods(work, deployment, replica_sets):
        altered = {c.name for c in pod.spec.containers if c.keys() & {"command", "args"}}
        if status := unproven_container(pod, altered):
            doubt = "has restarted" if status.restartCount else "replaces nginx's own command"
            raise Unsolved(
                "pods that stay up",
                f"{pod.metadata.name} {doubt}, and has not lasted {PROOF_SECONDS} s",
                f"`kubectl logs {pod.metadata.name} -n {work.namespace}`. If all is well, check "
                "again shortly.",
            )


class Commands(list):
    """The lines of a solution, on one Deployment. `found` is that Deployment as it is now."""

    def __init__(self, shop, name):
        self.namespace, self.name = shop.namespace, name
        self.found = shop.api.find("deployment", name)
        self._container = container(self.found).name if self.found else "nginx"
        if not self.found and not shop.api.find("namespaces", shop.namespace):
            self.append(f"kubectl create namespace {shop.namespace}")

    def add(self, verb, rest=""):
        self.append(f"kubectl {verb} deployment/{self.name} -n {self.namespace} {rest}".rstrip())

    def set_image(self, image):
        self.add("set image", f"{self._container}={image}")

    def resume_if_paused(self):
        if self.found and self.found.spec.get("paused"):
            self.add("rollout resume")

    def scale_up_to(self, replicas):
        if self.found and self.found.spec.replicas < replicas:
            self.add("scale", f"--replicas={replicas}")

    def wait(self):
        self.add("rollout status", "--timeout=3m")


def _named(work, deployment):
    return f"deployment/{deployment.metadata.name} -n {work.namespace}"


def _pods(work, deployment, replica_sets):
    return [pod for pod in work.api.pods(selector_of(deployment)) if _owned(pod, replica_sets)]


def _owned(item, owners):
    uids = {owner.metadata.uid for owner in owners}
    return any(found.uid in uids for found in item.metadata.get("ownerReferences", []))
