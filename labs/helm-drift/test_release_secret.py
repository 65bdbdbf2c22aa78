"""Where Helm keeps a release, and what it keeps."""

import base64
import gzip
import json

from kindlab import Control, Erratum, claim, names

from .lesson import STATE


def stored_release(kubectl, revision=1):
    secret = kubectl.get(f"secret sh.helm.release.v1.thu.v{revision}")
    return json.loads(gzip.decompress(base64.b64decode(base64.b64decode(secret.data.release))))


def stored_revisions(kubectl):
    return sorted(int(secret.metadata.labels.version) for secret in kubectl.get("secrets"))


@claim(
    "A release is kept in its own namespace as the Secret sh.helm.release.v1.thu.v1, of type "
    "helm.sh/release.v1 and about 12 kB.",
    section=STATE,
    needs=["api"],
    control=Control("Helm's storage driver is configmap", fails_on="names(secrets) =="),
)
def test_release_secret_identity(scaffold, shell, kubectl, evidence, control):
    shell(f"{'HELM_DRIVER=configmap ' if control else ''}helm install thu ./thu")

    secrets = kubectl.get("secrets")

    assert names(secrets) == ["sh.helm.release.v1.thu.v1"]
    assert secrets[0].type == "helm.sh/release.v1"
    # The size varies with the timestamps, the namespace's name and Helm's scaffold.
    text = secrets[0].data.release
    assert round(len(text) / 1000) == 12
    evidence.figure("bytes of .data.release, as the API gives it", len(text), lesson=11820)
    evidence.figure("bytes that the Secret holds", len(base64.b64decode(text)))


@claim(
    "The Secret's release field, decoded from base64 twice and unzipped, is JSON.",
    section=STATE,
    needs=["api"],
    control=Control("base64 is decoded once", fails_on="decoded.status == 0"),
)
def test_release_secret_decoding(scaffold, helm, shell, namespace, control):
    helm("install thu ./thu")
    field = "kubectl get secret sh.helm.release.v1.thu.v1 -o jsonpath='{.data.release}'"
    decode = "base64 -d" if control else "base64 -d | base64 -d"

    decoded = shell(f"{field} | {decode} | gunzip", check=False)

    assert decoded.status == 0
    release = decoded.json()  # where the lesson has `jq .`
    assert (release.name, release.namespace, release.version) == ("thu", namespace, 1)


@claim(
    "The stored release has the keys apply_method, chart, config, hooks, info, manifest, name, "
    "namespace and version.",
    section=STATE,
    needs=["api"],
    erratum=Erratum("Helm 3 stores no apply_method: that key came with Helm 4.", helm="<4"),
    control=Control("no value is supplied, so there is no config", fails_on="== keys"),
)
def test_release_secret_keys(scaffold, helm, kubectl, versions, control):
    helm("install thu ./thu", *([] if control else ["--set=service.port=8080"]))

    keys = ["chart", "config", "hooks", "info", "manifest", "name", "namespace", "version"]
    if versions["helm"].major >= 4:
        keys.insert(0, "apply_method")
    assert sorted(stored_release(kubectl)) == keys


@claim(
    "The Secret holds the chart's source, all 9 template files, which is why a 1.9 KB manifest "
    "takes nearly 12 KB.",
    section=STATE,
    needs=["api"],
    control=Control("one template is in .helmignore", fails_on="stored == on_disk"),
)
def test_release_secret_embeds_chart(scaffold, helm, kubectl, shell, evidence, control):
    if control:
        shell("echo hpa.yaml >> thu/.helmignore")
    helm("install thu ./thu")

    release = stored_release(kubectl)

    chart = shell.folder / "thu"
    files = [path for path in chart.glob("templates/**/*") if path.is_file()]
    on_disk = {str(path.relative_to(chart)): path.read_bytes() for path in files}
    stored = {t["name"]: base64.b64decode(t["data"]) for t in release["chart"]["templates"]}
    assert stored == on_disk
    assert len(stored) == 9
    assert round(len(release["manifest"]) / 1000, 1) == 1.9
    whole = len(gzip.compress(json.dumps(release).encode()))
    without_chart = len(gzip.compress(json.dumps(release | {"chart": None}).encode()))
    evidence.figure("the chart's share of the Secret", f"{1 - without_chart / whole:.0%}")
    assert without_chart < whole / 2


@claim(
    "helm rollback needs no chart from anywhere, because the chart's source is in the Secret.",
    section=STATE,
    needs=["api"],
    erratum=Erratum(
        "A rollback does need nothing from outside the cluster, but that is thanks to the stored "
        "manifest, which it applies as it is. It never renders the stored chart."
    ),
    control=Control("the old values come back by an upgrade", fails_on='== "revision 1"'),
)
def test_rollback_without_chart(helm, kubectl, shell, control):
    shell.write("first.yaml", {"message": "revision {{ .Release.Revision }}"})
    helm("install thu ./plain -f first.yaml")
    helm("upgrade thu ./plain --set message=second")

    if control:
        helm("upgrade thu ./plain -f first.yaml")
    else:
        shell("rm -r plain")
        helm("rollback thu 1")

    assert helm.history("thu") == [(1, "superseded"), (2, "superseded"), (3, "deployed")]
    assert kubectl.get("configmap thu").data.message == "revision 1"  # rendered again, it says 3
    assert stored_release(kubectl, 3)["manifest"] == stored_release(kubectl, 1)["manifest"]


@claim(
    "Each upgrade adds a Secret: three revisions are three Secrets.",
    section=STATE,
    needs=["api"],
    control=Control("the upgrades are dry runs", fails_on='names(kubectl.get("secrets")) =='),
)
def test_secret_per_revision(helm, kubectl, control):
    helm("install thu ./plain")

    for _ in range(2):
        helm("upgrade thu ./plain", *(["--dry-run=server"] if control else []))

    assert names(kubectl.get("secrets")) == [f"sh.helm.release.v1.thu.v{n}" for n in (1, 2, 3)]


@claim(
    "Helm keeps 10 revisions by default, and --history-max sets the number.",
    section=STATE,
    needs=["api"],
)
def test_history_max(helm, kubectl):
    helm("install thu ./plain")

    for _ in range(10):
        helm("upgrade thu ./plain")
    assert stored_revisions(kubectl) == [2, 3, 4, 5, 6, 7, 8, 9, 10, 11]

    helm("upgrade thu ./plain --history-max 3")
    assert stored_revisions(kubectl) == [10, 11, 12]


@claim(
    "A release's state is that Secret: Helm reports from it, not from the objects that it made.",
    section=STATE,
    needs=["api"],
    control=Control("the Secret is left alone", fails_on='helm.fails("status thu")'),
)
def test_release_lives_in_secret(helm, kubectl, control):
    helm("install thu ./plain")

    if not control:
        kubectl("delete secret sh.helm.release.v1.thu.v1")

    assert "release: not found" in helm.fails("status thu").stderr
    assert kubectl.get("configmap thu").metadata.annotations["meta.helm.sh/release-name"] == "thu"
