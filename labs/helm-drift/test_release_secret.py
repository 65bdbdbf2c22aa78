"""Where Helm keeps a release, and what it keeps."""

import base64
import gzip
import json

from kindlab import Control, claim, names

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
    notes=[
        "12 kB is the length of the field as kubectl prints it, in base64. The Secret itself holds "
        "about 9 kB."
    ],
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
    assert round(len(base64.b64decode(text)) / 1000) == 9
    evidence.figure("bytes of .data.release, as kubectl prints it", len(text))


@claim(
    "The Secret's release field, decoded from base64 twice and unzipped, is JSON.",
    section=STATE,
    needs=["api"],
    control=Control(
        "the release is in a ConfigMap, which adds no base64 of its own",
        fails_on="decoded.status == 0",
    ),
)
def test_release_secret_decoding(scaffold, shell, namespace, control):
    kind = "configmap" if control else "secret"
    shell(f"HELM_DRIVER={kind} helm install thu ./thu")
    field = f"kubectl get {kind} -n {namespace} sh.helm.release.v1.thu.v1"

    decoded = shell(
        field + " -o jsonpath='{.data.release}' | base64 -d | base64 -d | gunzip", check=False
    )

    assert decoded.status == 0
    release = decoded.json()  # where the lesson has `jq .`
    assert (release.name, release.namespace, release.version) == ("thu", namespace, 1)


@claim(
    "The stored release has the keys apply_method, chart, config, hooks, info, manifest, name, "
    "namespace and version.",
    section=STATE,
    needs=["api"],
    applies_to={"helm": ">=4"},  # the lesson's Helm, and the first to store apply_method
    notes=["The key config is there only if the release was given values, as with --set."],
    control=Control("the chart has no hook", fails_on="== keys"),
)
def test_release_secret_keys(scaffold, helm, kubectl, shell, control):
    if control:
        shell("rm -r thu/templates/tests")

    helm("install thu ./thu")
    helm("upgrade thu ./thu --set service.port=8080")

    keys = {"apply_method", "chart", "hooks", "info", "manifest", "name", "namespace", "version"}
    assert set(stored_release(kubectl, 1)) == keys
    assert set(stored_release(kubectl, 2)) == keys | {"config"}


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
    "helm rollback need not fetch the chart from anywhere, since all that it needs is in the "
    "cluster.",
    section=STATE,
    needs=["api"],
    notes=["What a rollback applies is the stored manifest. It does not render the stored chart."],
    control=Control("the first revision's Secret is gone too", fails_on="rollback.status == 0"),
)
def test_rollback_without_chart(helm, kubectl, shell, control):
    shell.write("first.yaml", {"message": "revision {{ .Release.Revision }}"})
    helm("install thu ./plain -f first.yaml")
    helm("upgrade thu ./plain --set message=second")
    shell("rm -r plain")
    if control:
        kubectl("delete secret sh.helm.release.v1.thu.v1")

    rollback = helm("rollback thu 1", check=False)

    assert rollback.status == 0
    assert helm.history("thu") == [(1, "superseded"), (2, "superseded"), (3, "deployed")]
    assert kubectl.get("configmap thu").data.message == "revision 1"  # rendered again, it says 3
    assert stored_release(kubectl, 3)["manifest"] == stored_release(kubectl, 1)["manifest"]


@claim(
    "Each upgrade adds a Secret: three revisions are three Secrets.",
    section=STATE,
    needs=["api"],
    control=Control("Helm keeps only two revisions", fails_on='names(kubectl.get("secrets")) =='),
)
def test_secret_per_revision(helm, kubectl, control):
    helm("install thu ./plain")

    for _ in range(2):
        helm("upgrade thu ./plain", *(["--history-max=2"] if control else []))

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
    "The place where a release's state is kept is a Secret.",
    section=STATE,
    needs=["api"],
    control=Control("the release's object is deleted instead", fails_on='helm.fails("status thu")'),
)
def test_release_lives_in_secret(helm, kubectl, control):
    helm("install thu ./plain")

    kubectl("delete configmap thu" if control else "delete secret sh.helm.release.v1.thu.v1")

    assert "release: not found" in helm.fails("status thu").stderr
    assert kubectl.get("configmap thu").metadata.annotations["meta.helm.sh/release-name"] == "thu"
