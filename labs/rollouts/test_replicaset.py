"""A bare ReplicaSet counts pods by their labels, and uses its template only for missing ones."""

import pytest

from kindlab import Control, claim, names

from .lesson import REPLICASET, V29, V30, image_of

TO_V29 = [{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": V29}]


@pytest.fixture
def copies(kubectl, wait):
    kubectl("apply -f replicaset.yaml")
    return wait.ready_pods(3)


def owners(pods):
    return {
        pod.metadata.name: [owner.name for owner in pod.metadata.get("ownerReferences", [])]
        for pod in pods
    }


@claim(
    "The API server refuses a ReplicaSet whose template's labels do not satisfy its selector.",
    section=REPLICASET,
    needs=["api"],
    control=Control("the template has one label more, not another", fails_on="kubectl.fails"),
)
def test_selector_must_match_template(kubectl, control):
    replicaset = kubectl("create -f replicaset.yaml --dry-run=client -o json").json()
    replicaset.spec["replicas"] = 0
    replicaset.spec.template.metadata.labels["tier" if control else "app"] = "autre"
    kubectl.shell.write("replicaset.yaml", replicaset)

    refusal = kubectl.fails("apply -f replicaset.yaml")

    assert 'The ReplicaSet "copies" is invalid: spec.template.metadata.labels' in refusal.stderr
    assert "`selector` does not match template `labels`" in refusal.stderr
    assert kubectl.get("rs") == []


@claim(
    "A ReplicaSet of 3 adopts an ownerless pod that has its label, and creates only 2 more.",
    section=REPLICASET,
    needs=["pods"],
    control=Control("the pod has another label", fails_on='owned["orpheline"] == ["copies"]'),
)
def test_replicaset_adopts_pod(kubectl, wait, control):
    kubectl(f"run orpheline --image={V30} --labels=app={'autre' if control else 'copies'}")
    # Once it runs, the controller has long heard of it.
    wait.ready_pods(1)

    kubectl("apply -f replicaset.yaml")

    wait.ready_pods(3, "app=copies")
    owned = owners(kubectl.get("pods"))
    assert owned["orpheline"] == ["copies"]
    assert list(owned.values()) == [["copies"]] * 3
    assert len([name for name in owned if name.startswith("copies-")]) == 2


@claim(
    "A ReplicaSet knows its pods by their labels and nothing else.",
    section=REPLICASET,
    needs=["pods"],
    control=Control("a label outside the selector changes", fails_on="owned[relabelled] == []"),
)
def test_replicaset_counts_by_label(kubectl, wait, copies, control):
    relabelled = names(copies)[0]

    kubectl(f"label pod {relabelled} {'tier' if control else 'app'}=autre --overwrite")

    wait.ready_pods(3, "app=copies")
    owned = owners(kubectl.get("pods"))
    assert owned[relabelled] == []
    assert sorted(owned.values()) == [[], ["copies"], ["copies"], ["copies"]]


@claim(
    "Changing a ReplicaSet's image changes nothing: the same three pods keep the old one.",
    section=REPLICASET,
    needs=["pods"],
    control=Control("a pod is deleted too", fails_on="the pods are unchanged"),
)
def test_replicaset_ignores_template_change(kubectl, api, wait, copies, pace, control):
    kubectl.patch("rs copies --type=json", TO_V29)
    if control:
        kubectl(f"delete pod {names(copies)[0]} --wait=false")

    assert image_of(wait.observed("replicaset", "copies")) == V29
    wait.holds(
        "the pods are unchanged",
        lambda: {pod.metadata.name: image_of(pod) for pod in api.pods()},
        equals=dict.fromkeys(names(copies), V30),
        seconds=pace(lesson=3, fast=1),
    )


@claim(
    "A pod deleted after the template changed is replaced by one with the new image.",
    section=REPLICASET,
    needs=["pods"],
    control=Control("the template is left alone", fails_on="image_of(replacement) == V29"),
)
def test_replacement_uses_new_template(kubectl, wait, copies, control):
    if not control:
        kubectl.patch("rs copies --type=json", TO_V29)
    wait.observed("replicaset", "copies")

    kubectl(f"delete pod {names(copies)[0]} --wait=false")

    pods = wait.ready_pods(3)
    (replacement,) = [pod for pod in pods if pod.metadata.name not in names(copies)]
    assert image_of(replacement) == V29
    assert sorted(map(image_of, pods)) == [V29, V30, V30]
