"""What an install prints, stores and refuses."""

import gzip
import json
from base64 import b64decode
from datetime import datetime

from kindlab import Control, Erratum, claim

from .lesson import INSTALLING, PITFALLS, PRODUCTION, SET_TRAPS


@claim(
    "An install prints the release's name, date, namespace, status and revision, then the chart's "
    "notes, which helm get notes RELEASE prints again.",
    section=INSTALLING,
    needs=["api"],
    erratum=Erratum(
        "The release is not in the context's namespace, so `helm get notes traefik` answers "
        "`release: not found`. Write `helm get notes traefik -n traefik`."
    ),
    control=Control("the release is in the context's namespace", fails_on='fails("get notes m")'),
)
def test_install_summary_and_notes(helm, namespace, control):
    home = namespace if control else f"{namespace}-own"

    printed = helm(f"install m ./memo -n {home} --create-namespace").stdout

    summary, _, notes = printed.partition("NOTES:\n")
    fields = dict(line.split(": ", 1) for line in summary.splitlines())
    assert list(fields)[:5] == ["NAME", "LAST DEPLOYED", "NAMESPACE", "STATUS", "REVISION"]
    assert (fields["NAME"], fields["NAMESPACE"]) == ("m", home)
    assert (fields["STATUS"], fields["REVISION"]) == ("deployed", "1")
    assert datetime.strptime(fields["LAST DEPLOYED"], "%a %b %d %H:%M:%S %Y")
    assert notes.strip() == "Read it with: kubectl get configmap m"
    assert helm(f"get notes m -n {home}").stdout.strip() == f"NOTES:\n{notes.strip()}"
    assert "release: not found" in helm.fails("get notes m").stderr


@claim(
    "Installing into an absent namespace fails without --create-namespace. With it, the namespace "
    "holds the release's Secret and has no label at all, hence no restricted profile.",
    section=INSTALLING,
    needs=["api"],
    erratum=Erratum(
        "The namespace does have two labels: Helm adds `name`, and Kubernetes adds "
        "`kubernetes.io/metadata.name`. Say that it has no Pod Security label."
    ),
    control=Control("the namespace exists beforehand", fails_on="helm.fails(install)"),
)
def test_create_namespace(helm, kubectl, namespace, control):
    new = f"{namespace}-new"
    install = f"install m ./memo --namespace {new}"
    if control:
        kubectl(f"create namespace {new}")

    assert f'namespaces "{new}" not found' in helm.fails(install).stderr
    helm(f"{install} --create-namespace")

    assert kubectl.get(f"secret sh.helm.release.v1.m.v1 -n {new}").type == "helm.sh/release.v1"
    labels = kubectl.get(f"namespace {new}").metadata.labels
    assert labels == {"name": new, "kubernetes.io/metadata.name": new}
    kubectl(f"wait --for=create serviceaccount/default -n {new} --timeout=2m")
    privileged = kubectl(f"run p --image=nginx:1.30-alpine --privileged --dry-run=server -n {new}")
    assert privileged.stdout == "pod/p created (server dry run)\n"


@claim(
    "A secret passed with --set stays in the release.",
    section=SET_TRAPS,
    needs=["api"],
    control=Control("the password is not passed", fails_on='"hunter2" in record'),
)
def test_set_secret_is_stored(helm, kubectl, control):
    helm("install m ./memo", *([] if control else ["--set", "password=hunter2"]))

    stored = kubectl.get("secret sh.helm.release.v1.m.v1").data.release
    record = gzip.decompress(b64decode(b64decode(stored))).decode()
    assert "hunter2" in record
    assert json.loads(record)["config"] == {"password": "hunter2"}
    assert helm("get values m -o json").json() == {"password": "hunter2"}
    assert "hunter2" not in helm("get manifest m").stdout  # although no template uses it


@claim(
    "A second install under one name fails with 'cannot re-use a name that is still in use', which "
    "comes from the check on existing objects. upgrade --install works either way.",
    section=PITFALLS,
    needs=["api"],
    erratum=[
        Erratum(
            "That message comes from an earlier check, on the release's name alone. The check on "
            "existing objects says `exists and cannot be imported into the current release`."
        ),
        Erratum(
            "Helm 4 words it `INSTALLATION FAILED: release name check failed: cannot reuse a name "
            "that is still in use`.",
            helm=">=4",
        ),
    ],
    control=Control("the first release is uninstalled", fails_on='fails("install m ./memo")'),
)
def test_name_in_use(helm, kubectl, versions, control):
    helm("upgrade --install m ./memo")
    # With no object left, only the name can be in the way.
    kubectl("delete configmap m")
    if control:
        helm("uninstall m")

    refusal = helm.fails("install m ./memo").stderr
    is_helm_4 = versions["helm"].major >= 4
    cannot = "release name check failed: cannot reuse" if is_helm_4 else "cannot re-use"
    assert f"Error: INSTALLATION FAILED: {cannot} a name that is still in use" in refusal
    helm("upgrade --install m ./memo")
    assert helm.history("m") == [(1, "superseded"), (2, "deployed")]

    kubectl("create configmap taken")
    refusal = helm.fails("install taken ./memo").stderr
    assert "exists and cannot be imported into the current release" in refusal
    assert "still in use" not in refusal


@claim(
    "Helm follows the kubeconfig's current context. With an empty kubeconfig it says 'Kubernetes "
    "cluster unreachable', and that 127.0.0.1:1 refused the connection.",
    section=PITFALLS,
    erratum=[
        Erratum(
            "The address in that message is the current context's server, so the kubeconfig was "
            "not empty: it named https://127.0.0.1:1. Call it a kubeconfig that leads nowhere."
        ),
        Erratum("Helm 4 writes `kubernetes cluster unreachable`, in lower case.", helm=">=4"),
    ],
)
def test_cluster_unreachable(helm, shell, versions, closed_port):
    # Never an empty one, with which Helm would try whatever the user runs on localhost:8080.
    servers = {name: f"127.0.0.1:{closed_port()}" for name in ("recette", "prod")}
    clusters = [{"name": n, "cluster": {"server": f"https://{s}"}} for n, s in servers.items()]
    contexts = [{"name": name, "context": {"cluster": name}} for name in servers]
    kubernetes = "kubernetes" if versions["helm"].major >= 4 else "Kubernetes"

    for current, server in servers.items():
        config = {"clusters": clusters, "contexts": contexts, "current-context": current}
        shell.write("kubeconfig", config).chmod(0o600)
        assert helm.fails("list -n traefik --kubeconfig kubeconfig").stderr == (
            f'Error: {kubernetes} cluster unreachable: Get "https://{server}/version": '
            f"dial tcp {server}: connect: connection refused\n"
        )


@claim(
    "Helm creates the CRDs of crds/ at the first install, and neither updates nor removes them.",
    section=PRODUCTION,
    needs=["api"],
    erratum=Erratum(
        "Upgrades and uninstalls leave them alone, but Helm 4 applies crds/ at every install, so "
        "a new release overwrites a CRD that exists. --skip-crds prevents that.",
        helm=">=4",
    ),
    control=Control("the CRD is in templates/", fails_on='after_upgrade == "first"'),
)
def test_crds_first_install_only(helm, kubectl, write_crd, versions, control):
    path = "memo/templates/crd.yaml" if control else "memo/crds/crd.yaml"
    crd = write_crd(path, edition="first")

    def edition_after(command):
        helm(command)
        return kubectl.get(f"crd {crd}").metadata.labels.edition

    assert edition_after("install m ./memo") == "first"
    write_crd(path, edition="second")
    after_upgrade = edition_after("upgrade m ./memo")
    assert after_upgrade == "first"
    assert edition_after("uninstall m") == "first"
    assert edition_after("install skipping ./memo --skip-crds") == "first"
    again = edition_after("install again ./memo")
    assert again == ("second" if versions["helm"].major >= 4 else "first")
