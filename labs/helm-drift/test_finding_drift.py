"""Finding drift by comparing a release's manifest with the cluster."""

import re

from kindlab import Control, Erratum, claim

from .lesson import CONCLUSION, DRIFT


@claim(
    "helm get manifest NAME -n NS, saved to a file and given to kubectl diff -f, detects drift.",
    section=DRIFT,
    needs=["api"],
    erratum=Erratum(
        "kubectl diff needs the namespace too. The sample chart's manifest names none, so unless "
        "the release is in the current namespace, every object shows as new, drifted or not.",
        severity="error",
        wording="helm get manifest <ten> -n <ns> > mong-muon.yaml\n"
        "kubectl diff -n <ns> -f mong-muon.yaml",
    ),
    notes=["kubectl diff -n refuses a manifest that also has objects for another namespace."],
    control=Control("the release is in the current namespace", fails_on="as_written("),
)
def test_manifest_diff(demo, as_written, kubectl, namespace, control):
    hm = namespace if control else f"{namespace}-hm"
    changes = "grep -e '^+kind:' -e '^[-+].* image: nginx'"
    demo(f"""
        helm create thu
        helm install thu ./thu --set replicaCount=0 -n {hm} --create-namespace
        kubectl set image deployment/thu thu=nginx:1.30-alpine -n {hm}
        helm get manifest thu -n {hm} > mong-muon.yaml
    """)

    typed = demo.show(f"kubectl diff -f mong-muon.yaml | {changes}", check=False).stdout

    if not as_written("nginx:1.30-alpine" in typed):
        kinds = re.findall(r"^\+kind: (\w+)", typed, re.MULTILINE)
        assert sorted(kinds) == ["Deployment", "Service", "ServiceAccount"]
        mended = demo.show(f"kubectl diff -n {hm} -f mong-muon.yaml | {changes}", check=False)
        assert [" ".join(line.split()) for line in mended.stdout.splitlines()] == [
            "- - image: nginx:1.30-alpine",
            "+ - image: nginx:1.16.0",
        ]

    elsewhere = kubectl(f"create configmap note -n {namespace} --dry-run=client -o yaml").stdout
    assert (
        "does not match the namespace"
        in kubectl.fails(f"diff -n {hm} -f -", stdin=elsewhere).stderr
    )
    demo(f"kubectl delete namespace {hm} --wait=false")


LOOP = """\
for r in $(helm list -A -q --output json 2>/dev/null | python3 -c '
import sys, json
for x in json.load(sys.stdin): print(x["namespace"] + "/" + x["name"])
'); do
  ns=${r%%/*}; n=${r##*/}
  d=$(helm get manifest "$n" -n "$ns" 2>/dev/null | kubectl diff -f - 2>/dev/null | wc -l)
  [ "$d" -gt 0 ] && echo "$d dong khac biet: $r"
done"""
WITHOUT_Q = LOOP.replace(" -q", "")
CORRECTED_LOOP = WITHOUT_Q.replace("diff -f", 'diff -n "$ns" -f').replace(" 2>/dev/null", "")


@claim(
    "The closing loop, over helm list -A -q --output json, finds the releases that have drifted.",
    section=CONCLUSION,
    needs=["api", "program:python3"],
    erratum=Erratum(
        "The loop finds nothing: with -q the JSON is a list of names, so Python stops with a "
        "TypeError. With only -q removed, it also reports untouched releases in other namespaces, "
        'because kubectl diff lacks -n "$ns". And 2>/dev/null makes a diff that fails look like no '
        "drift.",
        severity="error",
        wording=CORRECTED_LOOP,
    ),
    control=Control("-q is left out", fails_on="as_written("),
)
def test_drift_scan_script(demo, as_written, helm, kubectl, shell, namespace, control):
    def reported(scan):
        """Of this experiment's releases, since the loop reads the whole cluster's."""
        return sorted(re.findall(rf"dong khac biet: ({namespace}\S+)", scan.stdout))

    demo("""
        helm create thu && helm install thu ./thu --set replicaCount=0
        kubectl delete service thu
    """)

    typed = demo.show(WITHOUT_Q if control else LOOP, check=False)

    if not as_written(reported(typed) == [f"{namespace}/thu"]):
        assert typed.stdout == ""
        assert "TypeError: string indices must be integers" in typed.stderr

        hm, by_hand = f"{namespace}-hm", {"data": {"message": "by hand"}}
        for release in (f"clean -n {hm} --create-namespace", f"edited -n {hm}", "frozen"):
            helm(f"install {release} ./plain")
        kubectl.patch(f"configmap edited -n {hm}", by_hand)
        # The server refuses even a dry run of undoing this, so kubectl diff fails.
        kubectl.patch("configmap frozen", by_hand | {"immutable": True})

        half_mended = shell(WITHOUT_Q, check=False)
        assert reported(half_mended) == [f"{hm}/clean", f"{hm}/edited", f"{namespace}/thu"]
        assert half_mended.stderr == ""

        corrected = shell(CORRECTED_LOOP, check=False)
        assert reported(corrected) == [f"{hm}/edited", f"{namespace}/thu"]
        assert 'The ConfigMap "frozen" is invalid' in corrected.stderr


@claim(
    "A few lines of difference are normal: an HPA changes replicas, a controller adds annotations.",
    section=CONCLUSION,
    needs=["api"],
    erratum=Erratum(
        "A short diff need not be harmless: an image swapped by hand gives no more lines than an "
        "HPA's change of replicas. An added annotation gives no lines at all, and nor does an "
        "environment variable added by hand.",
        severity="error",
        wording="Số dòng không cho biết thay đổi có vô hại hay không, nên hãy đọc chính bản diff: "
        "đổi image bằng tay cũng chỉ ra chừng ấy dòng như khi HPA đổi replicas. Những gì chỉ được "
        "thêm vào, như chú thích hay biến môi trường, thì không hiện trong diff.",
    ),
    control=Control("the change by hand is a large one", fails_on="as_written("),
)
def test_benign_drift(demo, as_written, control):
    def diff_lines(after):
        count = f"helm get manifest thu | kubectl diff -f - | wc -l  # after {after}"
        counted = demo.show(count, check=False)
        assert counted.stderr == ""
        return int(counted.stdout)

    # An HPA leaves a Deployment of no replicas alone, so a selector keeps the pods from starting.
    demo("""
        helm create thu && helm install thu ./thu --set nodeSelector.disk=none
        kubectl annotate deployment thu example.com/note=added
        kubectl set env deployment/thu DEBUG=1
    """)
    added = diff_lines("an added annotation and variable")
    demo("""
        kubectl autoscale deployment thu --min=2 --max=2
        kubectl wait deployment/thu --for=jsonpath='{.spec.replicas}'=2 --timeout=2m
    """)
    by_hpa = diff_lines("an HPA changed replicas")
    demo("kubectl delete hpa thu && kubectl scale deployment thu --replicas=1")
    swap = "kubectl set image deployment/thu thu=nginx:1.30-alpine"
    demo("kubectl delete deployment,service thu" if control else swap)
    by_hand = diff_lines("the image was swapped by hand")

    assert 0 < by_hpa < 30
    if not as_written(by_hand > by_hpa):
        assert by_hand > 0
        assert added == 0
