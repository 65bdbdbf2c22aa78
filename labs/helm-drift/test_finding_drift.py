"""Finding drift by comparing a release's manifest with the cluster."""

import sys

from kindlab import Control, Erratum, claim

from .lesson import CONCLUSION, DRIFT


def changed_lines(diff):
    """A unified diff's added and removed lines, with single spaces."""
    lines = [line for line in diff.stdout.splitlines() if not line.startswith(("+++", "---"))]
    return [" ".join(line.split()) for line in lines if line.startswith(("+", "-"))]


@claim(
    "helm get manifest NAME -n NS, given to kubectl diff -f, exposes drift.",
    section=DRIFT,
    needs=["api"],
    erratum=Erratum(
        "kubectl diff needs -n NS too. The scaffold's manifest names no namespace, so from any "
        "other namespace every object shows as new, whether it has drifted or not."
    ),
    control=Control("nothing is changed by hand", fails_on="drifted.status == 1"),
)
def test_manifest_diff(scaffold, helm, kubectl, shell, namespace, control):
    hm = f"{namespace}-hm"
    helm(f"install thu ./thu -n {hm} --create-namespace")
    shell(f"helm get manifest thu -n {hm} > wanted.yaml")

    untouched = kubectl("diff -f wanted.yaml", check=False)
    kinds = [line for line in changed_lines(untouched) if line.startswith("+kind:")]
    assert sorted(kinds) == ["+kind: Deployment", "+kind: Service", "+kind: ServiceAccount"]
    assert kubectl(f"diff -n {hm} -f wanted.yaml").stdout == ""

    if not control:
        kubectl(f"set image deployment/thu thu=nginx:1.30-alpine -n {hm}")

    drifted = kubectl(f"diff -n {hm} -f wanted.yaml", check=False)
    assert drifted.status == 1
    assert {"- - image: nginx:1.30-alpine", "+ - image: nginx:1.16.0"} <= {*changed_lines(drifted)}
    assert "1.30-alpine" not in kubectl("diff -f wanted.yaml", check=False).stdout


@claim(
    "A loop over helm list -A -q --output json that counts each release's lines of kubectl diff "
    "prints the releases that have drifted.",
    section=CONCLUSION,
    needs=["api"],
    erratum=Erratum(
        "The script reports nothing: with -q the JSON is a list of names, so Python stops with a "
        "TypeError, and the exit status is still 0. Without -q it also reports untouched releases, "
        'because kubectl diff lacks -n "$ns". And 2>/dev/null makes a diff that fails look like no '
        "drift. Drop -q, add -n, and treat a kubectl diff status above 1 as an error, as "
        "manifests/helm-drift/scan/corrected.sh does."
    ),
    control=Control("nothing is changed by hand", fails_on="reported(corrected) =="),
)
def test_drift_scan_script(helm, kubectl, shell, namespace, control):
    def reported(scan):
        counts = [line.split() for line in scan.stdout.splitlines()]
        return [release for count, release in counts if int(count) > 0]

    shell = shell.with_env(PYTHON=sys.executable)
    hm = f"{namespace}-hm"
    ours = f"--selector scan={namespace}"  # other experiments have releases too
    for release in (f"clean -n {hm} --create-namespace", f"edited -n {hm}", "frozen"):
        helm(f"install {release} ./plain --labels scan={namespace}")
    if not control:
        kubectl.patch(f"configmap edited -n {hm}", {"data": {"message": "by hand"}})
        # The server refuses even a dry run of undoing this, so kubectl diff fails.
        kubectl.patch("configmap frozen", {"data": {"message": "by hand"}, "immutable": True})

    as_taught = shell("bash scan/as-taught.sh -q")
    assert "TypeError: string indices must be integers" in as_taught.stderr
    assert (as_taught.status, as_taught.stdout) == (0, "")

    without_q = shell(f"bash scan/as-taught.sh {ours}")
    assert reported(without_q) == [f"{hm}/clean", f"{hm}/edited"]  # one too many, one missed
    assert without_q.stderr == ""

    corrected = shell(f"bash scan/corrected.sh {ours}", check=False)
    assert reported(corrected) == [f"{hm}/edited"]
    assert f"cannot compare {namespace}/frozen" in corrected.stderr
    assert corrected.status == 2


@claim(
    "A few lines of diff are normal, from an HPA's replicas or a controller's annotations, while "
    "hundreds mean that someone edited by hand.",
    section=CONCLUSION,
    needs=["api"],
    erratum=Erratum(
        "The count does not tell the two apart, so read the diff. An image swapped by hand gives "
        "about as few lines as a change of replicas. Whatever is only added, by a "
        "controller or by hand, gives none, even a whole extra container."
    ),
    control=Control("the label is one that the chart sets", fails_on="diff_lines() == 0"),
)
def test_benign_drift(scaffold, helm, kubectl, shell, wait, evidence, control):
    def diff_lines():
        wait.observed("deployments", "thu")
        diff = kubectl("diff -f wanted.yaml", check=False)
        assert diff.status in {0, 1}
        return len(diff.stdout.splitlines())

    helm("install thu ./thu")
    shell("helm get manifest thu > wanted.yaml")

    kubectl("annotate deployment/thu service/thu example.com/seen-by=controller")
    kubectl("label --overwrite deployment thu", "helm.sh/chart=x" if control else "team=x")
    extra = {
        "containers": [{"name": "extra", "image": "nginx:1.30-alpine", "command": ["sleep", "600"]}]
    }
    kubectl.patch("deployment thu", {"spec": {"template": {"spec": extra}}})
    assert diff_lines() == 0

    kubectl("set image deployment/thu thu=nginx:1.30-alpine")
    swapped = diff_lines()
    kubectl("set image deployment/thu thu=nginx:1.16.0")
    kubectl("scale deployment thu --replicas=1")
    scaled = diff_lines()
    kubectl("delete -f wanted.yaml")
    gutted = len(kubectl("diff -f wanted.yaml", check=False).stdout.splitlines())

    evidence.figure("lines for a change of replicas", scaled, lesson="a few")
    evidence.figure("lines for an image swapped by hand", swapped, lesson="hundreds")
    evidence.figure("lines with every object deleted by hand", gutted, lesson="hundreds")
    assert 0 < scaled < 30
    assert 0 < swapped < 30
    assert gutted > 100
