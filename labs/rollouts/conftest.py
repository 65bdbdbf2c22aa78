"""The lesson's Deployment, and ways to read it and to steer its pods."""

import re

import pytest
import yaml

from kindlab import names

from .lesson import GATE, image_of


@pytest.fixture
def min_ready(pace):
    return pace(lesson=5, fast=1)


@pytest.fixture
def at_least(pace):
    """The fewest replicas that show a statement, or under --pace lesson the lesson's four."""
    return lambda fewest: pace(lesson=4, fast=fewest)


@pytest.fixture
def write_vitrine(shell, min_ready):
    """Edits vitrine.yaml. Keywords are fields of its spec, and None removes one."""

    def write(*, image=None, container=None, **changes):
        manifest = yaml.safe_load((shell.folder / "vitrine.yaml").read_text())
        spec = manifest["spec"] | {"minReadySeconds": min_ready} | changes
        manifest["spec"] = {field: value for field, value in spec.items() if value is not None}
        nginx = spec["template"]["spec"]["containers"][0]
        nginx.update(container or {}, image=image or nginx["image"])
        shell.write("vitrine.yaml", manifest)

    return write


@pytest.fixture
def deploy(kubectl, api, write_vitrine, rolled_out):
    """Applies vitrine.yaml, edited as by `write_vitrine`, and gives its pods once available."""

    def apply(**changes):
        write_vitrine(**changes)
        kubectl("apply -f vitrine.yaml")
        rolled_out()
        return api.pods()

    return apply


@pytest.fixture
def rolled_out(kubectl):
    return lambda name="vitrine": kubectl(f"rollout status deployment/{name} --timeout=4m")


@pytest.fixture
def revise(kubectl, api, wait):
    """Takes vitrine through these images, one revision each. With no replicas, that is free."""

    def revision():
        annotations = api.get("deployment", "vitrine").metadata.annotations
        return int(annotations.get("deployment.kubernetes.io/revision", 0))

    def through(*images):
        for image in images:
            following = revision() + 1
            kubectl(f"set image deployment/vitrine nginx={image}")
            wait.until(f"vitrine is at revision {following}", revision, equals=following)

    return through


@pytest.fixture
def history(kubectl, wait):
    """`kubectl rollout history`, once the controller has caught up, as {revision: cause}."""

    def read(name="vitrine"):
        wait.observed("deployment", name)
        printed = kubectl(f"rollout history deployment/{name}").stdout
        return {int(n): cause for n, cause in re.findall(r"(?m)^(\d+) +(.*?) *$", printed)}

    return read


@pytest.fixture
def counts(api):
    """The lesson's trace at this moment: desired, ready and available, for each image given."""

    def read(*images):
        found = {
            image_of(rs): (
                rs.spec.replicas,
                rs.status.get("readyReplicas", 0),
                rs.status.get("availableReplicas", 0),
            )
            for rs in api.all("replicasets")
        }
        return [found.get(image) for image in images]

    return read


@pytest.fixture
def rests_at(wait, counts):
    """Waits for the old version's pods, and for the new one's desired and available."""

    def wait_for(old_image, new_image, *, old, new, available):
        expected = [(old, old, old), (new, available, available)]
        what = f"{old} old pods remain and {available} of {new} new ones are available"
        wait.until(what, lambda: counts(old_image, new_image), equals=expected)

    return wait_for


@pytest.fixture
def arrive(kubectl, api, wait):
    """Lets the oldest of the GATED pods that still wait become ready."""

    def waiting():
        return [
            pod
            for pod in api.pods()
            if "readinessGates" in pod.spec
            and all(found.type != GATE for found in pod.status.get("conditions", []))
        ]

    def open_gates(count):
        wait.until(f"{count} pod(s) wait at the gate", lambda: len(waiting()) >= count)
        oldest = sorted(waiting(), key=lambda pod: pod.metadata.creationTimestamp)[:count]
        opened = {"status": {"conditions": [{"type": GATE, "status": "True"}]}}
        kubectl.patch(f"pods {' '.join(names(oldest))} --subresource=status", opened)

    return open_gates
