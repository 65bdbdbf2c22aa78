"""What bounds a tenant's consumption, and where its pods land."""

import json

import pytest

from kindlab import Control, Erratum, claim, condition

from .lesson import PRACTICE
from .workloads import config_map, deployment, elements, limit_range, manifest, pod_spec, quota

AUTOMATED = {"automated": {}}
# Not NVIDIA's own label, which the demo would overwrite on a real GPU node.
MEMORY = "example.com/gpu.memory"
TIER = "gpu.homelab/tier"


@claim(
    "A project's destinations permit a deployment without bounding what it consumes. That "
    "boundary is made by ResourceQuota and LimitRange.",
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
    "GPU Feature Discovery's labels are strings, so a comparing selector such as 24 GB or more "
    "cannot be used. With a tier label whose values a list generator passes for each tenant, one "
    "template makes apps that land on different node groups.",
    section=PRACTICE,
    needs=["argocd"],
    erratum=Erratum(
        "A nodeSelector cannot compare, but node affinity can: its operator Gt reads a label as an "
        "integer. Below, a node labelled 23028 takes a pod that asks for over 20000, and not one "
        "that asks for over 24575. The commands use a label of their own, so as to leave those of "
        "real GPU nodes alone. The tier label works as described.",
        severity="minor",
        wording="nodeSelectorでは、ラベルの値の大小を比べられません。nodeAffinityのGtなら整数として"
        "比較できますが、gpu.homelab/tierのようなラベルを用意しておくと、"
        "ワークロードはしきい値を書かずに規模を指定できます。",
    ),
    notes=[
        "A tier label remains a good choice. Public node listings show the 24 GB A10 with "
        "nvidia.com/gpu.memory=23028, in MiB, and a threshold of 24 GiB excludes that value."
    ],
    control=Control("the label's value is no integer", fails_on="as_written("),
    exclusive="node-labels",
)
def test_node_tier_label(demo, as_written, argocd, git, kubectl, api, wait, label_node, control):
    demo(f"""
        kubectl label nodes --all {MEMORY}={"23028Mi" if control else 23028}
        for mib in 24575 20000; do kubectl apply -f - <<EOF
        apiVersion: v1
        kind: Pod
        metadata: {{name: over-$mib}}
        spec:
          containers: [{{name: nginx, image: "nginx:1.30-alpine"}}]
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  - matchExpressions: [{{key: {MEMORY}, operator: Gt, values: ["$mib"]}}]
        EOF
        done
    """)
    demo("kubectl wait pod/over-20000 --for=condition=PodScheduled --timeout=30s", check=False)
    seen = demo.show("""
        scheduled='.status.conditions[?(@.type=="PodScheduled")].status'
        kubectl get pods -o custom-columns="POD:.metadata.name,SCHEDULED:$scheduled"
    """).stdout.split()[2:]
    demo(f"kubectl label nodes --all {MEMORY}-")

    def placed(name):
        found = wait.until(
            f"{name} is decided on", lambda: condition(api.get("pods", name), "PodScheduled")
        )
        return "placed" if found.status == "True" else found.message

    unplaced = "didn't match Pod's node affinity/selector"
    if not as_written(seen == ["over-20000", "False", "over-24575", "False"]):
        assert seen == ["over-20000", "True", "over-24575", "False"]
        assert unplaced in placed("over-24575")
        comparing = manifest("v1", "Pod", "plain", spec=pod_spec(nodeSelector={MEMORY: ">20000"}))
        refusal = kubectl.fails("apply -f", kubectl.shell.write("pod.yaml", comparing).name)
        assert 'spec.nodeSelector: Invalid value: ">20000"' in refusal.stderr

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
