"""What bounds a tenant's consumption, and where its pods land."""

import json

import pytest

from kindlab import Control, Erratum, claim, condition

from .lesson import PRACTICE
from .workloads import config_map, deployment, elements, limit_range, manifest, pod_spec, quota

AUTOMATED = {"automated": {}}
MEMORY, TIER = "nvidia.com/gpu.memory", "gpu.homelab/tier"


@claim(
    "A project's destinations permit a deployment without bounding what it consumes. Only "
    "ResourceQuota and LimitRange do that.",
    section=PRACTICE,
    needs=["argocd"],
    control=Control("the quotas are large enough", fails_on='"exceeded quota: budget" in'),
)
def test_destination_is_not_a_quota(argocd, git, kubectl, api, wait, namespace, control):
    tight = "1Gi" if control else "64Mi"
    limits = {
        "alpha": [quota(tight)],
        "beta": [quota(tight)],
        "gamma": [quota("1Gi"), limit_range("64Mi")],
        "unbounded": [],
    }
    for tenant, objects in limits.items():
        kubectl(f"create namespace {namespace}-{tenant}")
        for item in objects:
            kubectl(
                f"apply -n {namespace}-{tenant} -f", kubectl.shell.write("limit.yaml", item).name
            )
        if objects:  # admission needs the quota's first count
            wait.until(
                "it is counted",
                lambda t=tenant: (
                    api.within(f"{namespace}-{t}").get("resourcequotas", "budget").status.used
                ),
            )
    files = {
        "big/a.yaml": deployment("big", pod_spec("128Mi")),
        "small/a.yaml": config_map("small"),
    }
    repo = git.commit("apps", files)
    project = argocd.project("tenants", destinations=[argocd.destination(f"{namespace}-*")])
    spec = {"project": project, "namespace": namespace + "-{{tenant}}", "syncPolicy": AUTOMATED}
    tenants = elements("tenant", *limits)
    matrix = {"matrix": {"generators": [tenants, elements("app", "small")]}}

    argocd.application_set("list", [tenants], argocd.application("{{tenant}}", repo, "big", **spec))
    argocd.application_set(
        "matrix", [matrix], argocd.application("{{tenant}}-{{app}}", repo, "{{app}}", **spec)
    )

    def fate(tenant):
        theirs = api.within(f"{namespace}-{tenant}")
        if theirs.pods():
            return "admitted"
        return condition(theirs.get("deployments", "big"), "ReplicaFailure").message

    assert [argocd.outcome(name).phase for name in argocd.applications()] == ["Succeeded"] * 8
    fates = {t: wait.until(f"{t}'s pod is decided on", lambda t=t: fate(t)) for t in limits}
    assert fates["unbounded"] == "admitted"
    assert "exceeded quota: budget" in fates["alpha"]
    assert "exceeded quota: budget" in fates["beta"]
    assert "maximum memory usage per Container is 64Mi" in fates["gamma"]


@pytest.fixture
def label_node(kubectl):
    yield lambda label: kubectl("label nodes --all --overwrite", label)
    kubectl(f"label nodes --all {MEMORY}- {TIER}-")


@claim(
    "Node labels are strings, so no selector can ask for 24 GB or more of GPU memory. With a tier "
    "label passed through a list generator, one template places tenants on different node groups.",
    section=PRACTICE,
    needs=["argocd"],
    erratum=Erratum(
        "Node affinity has the operators Gt and Lt, which read a label as an integer, so "
        "nvidia.com/gpu.memory Gt 24575 selects nodes with 24 GiB or more. It is nodeSelector that "
        "can only test equality. The tier label works as described."
    ),
    control=Control("the node has 16 GiB", fails_on='wanting_more_than(24575) == "placed"'),
    exclusive="node-labels",
)
def test_node_tier_label(argocd, git, kubectl, api, wait, label_node, control):
    def placed(name):
        found = wait.until(
            f"{name} is decided on", lambda: condition(api.get("pods", name), "PodScheduled")
        )
        return "placed" if found.status == "True" else found.message

    def wanting_more_than(megabytes):
        term = {"matchExpressions": [{"key": MEMORY, "operator": "Gt", "values": [str(megabytes)]}]}
        required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
        spec = pod_spec(affinity={"nodeAffinity": required})
        kubectl.apply(manifest("v1", "Pod", f"over-{megabytes}", spec=spec))
        return placed(f"over-{megabytes}")

    unplaced = "didn't match Pod's node affinity/selector"
    label_node(f"{MEMORY}={16384 if control else 24576}")
    assert unplaced in wanting_more_than(24576)
    assert wanting_more_than(24575) == "placed"

    pod = manifest("v1", "Pod", "TENANT", spec=pod_spec(nodeSelector={TIER: "TIER"}))
    jsonnet = json.dumps(pod).replace('"TENANT"', "tenant").replace('"TIER"', "tier")
    repo = git.commit("apps", {"pod.jsonnet": f"function(tenant, tier) {jsonnet}"})
    application = argocd.application("{{tenant}}", repo, syncPolicy=AUTOMATED)
    arguments = [{"name": key, "value": "{{" + key + "}}"} for key in ("tenant", "tier")]
    application["spec"]["source"]["directory"] = {"jsonnet": {"tlas": arguments}}
    tiers = [{"tenant": "alpha", "tier": "large"}, {"tenant": "beta", "tier": "small"}]
    argocd.application_set("tenants", [{"list": {"elements": tiers}}], application)
    assert unplaced in placed("alpha")

    label_node(f"{TIER}=large")

    wait.condition("pods", "alpha", "PodScheduled")
    assert unplaced in placed("beta")
    assert kubectl.get("pod beta").spec.nodeSelector == {TIER: "small"}
