"""What an install prints, stores and refuses."""

import gzip
import json
from base64 import b64decode
from datetime import datetime

from kindlab import Control, Erratum, claim

from .lesson import INSTALLING, INTERNALS, PITFALLS, PRODUCTION, SET_TRAPS

CRD = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: crates.GROUP
  labels: {edition: first}
spec:
  group: GROUP
  scope: Namespaced
  names: {kind: Crate, plural: crates}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
"""


@claim(
    "An install prints the release's name, date, namespace, status and revision, then the chart's "
    "notes. After the install into the namespace traefik, helm get notes traefik shows them again.",
    section=INSTALLING,
    needs=["api"],
    erratum=Erratum(
        "The command looks in the context's namespace, and the release is in `traefik`. Helm "
        "answers `release: not found` unless it is given `-n traefik`.",
        severity="error",
        wording="`helm get notes traefik -n traefik`",
    ),
    control=Control("the release is in the context's namespace", fails_on="as_written(again"),
)
def test_install_summary_and_notes(demo, as_written, namespace, control):
    home = namespace if control else f"{namespace}-traefik"

    printed = demo(f"""
        helm create traefik > /dev/null
        helm install traefik ./traefik -n {home} --create-namespace --set replicaCount=0
    """).stdout
    again = demo.show("helm get notes traefik", check=False)

    summary, _, notes = printed.partition("NOTES:\n")
    fields = dict(line.split(": ", 1) for line in summary.splitlines())
    assert list(fields)[:5] == ["NAME", "LAST DEPLOYED", "NAMESPACE", "STATUS", "REVISION"]
    assert (fields["NAME"], fields["NAMESPACE"]) == ("traefik", home)
    assert (fields["STATUS"], fields["REVISION"]) == ("deployed", "1")
    assert datetime.strptime(fields["LAST DEPLOYED"], "%a %b %d %H:%M:%S %Y")
    assert notes.startswith("1. Get the application URL")
    if not as_written(again.status == 0):
        assert "release: not found" in again.stderr
        again = demo(f"helm get notes traefik -n {home}")
    assert again.stdout.strip() == f"NOTES:\n{notes.strip()}"


@claim(
    "Installing into an absent namespace fails without --create-namespace. With it, the namespace "
    "holds the release's Secret and is created without labels, so no restricted profile applies.",
    section=INSTALLING,
    needs=["api"],
    erratum=Erratum(
        "The namespace gets two labels, `name` and `kubernetes.io/metadata.name`. The advice "
        "stands, since neither is a Pod Security label.",
        severity="minor",
        wording="Helm ne pose aucune étiquette de sécurité sur ce namespace.",
    ),
    control=Control("the namespace exists beforehand", fails_on="helm.fails(install)"),
)
def test_create_namespace(demo, as_written, helm, kubectl, namespace, control):
    new = f"{namespace}-new"
    install = f"install m ./memo --namespace {new}"
    if control:
        kubectl(f"create namespace {new}")
    assert f'namespaces "{new}" not found' in helm.fails(install).stderr

    demo(f"""
        helm create demo
        helm install demo ./demo --namespace {new} --create-namespace --set replicaCount=0
    """)
    labels = demo.show(f"kubectl get namespace {new} -o jsonpath='{{.metadata.labels}}'").stdout

    if not as_written(labels == ""):
        assert json.loads(labels) == {"name": new, "kubernetes.io/metadata.name": new}
    assert kubectl.get(f"secret sh.helm.release.v1.demo.v1 -n {new}").type == "helm.sh/release.v1"
    kubectl(f"wait --for=create serviceaccount/default -n {new} --timeout=2m")
    privileged = kubectl(f"run p --image=nginx:1.30-alpine --privileged --dry-run=server -n {new}")
    assert privileged.stdout == "pod/p created (server dry run)\n"


@claim(
    "A secret passed with --set stays in the release.",
    section=SET_TRAPS,
    needs=["api"],
    notes=["A secret in a `-f` file stays in the release too."],
    control=Control(
        "the password is in a Secret of its own, and --set gives only that Secret's name",
        fails_on='"hunter2" in record("m")',
    ),
)
def test_set_secret_is_stored(helm, kubectl, shell, control):
    def record(release):
        stored = kubectl.get(f"secret sh.helm.release.v1.{release}.v1").data.release
        return gzip.decompress(b64decode(b64decode(stored))).decode()

    if control:
        kubectl("create secret generic database --from-literal=password=hunter2")
    helm("install m ./memo --set", "secretName=database" if control else "password=hunter2")

    assert "hunter2" in record("m")
    assert helm("get values m -o json").json() == {"password": "hunter2"}
    assert "hunter2" not in helm("get manifest m").stdout  # so it is stored as a value

    shell.write("password.yaml", {"password": "hunter2"})
    helm("install from-file ./memo -f password.yaml")
    assert "hunter2" in record("from-file")


@claim(
    "The message 'cannot re-use a name' and its kin come from Helm's check on existing objects. It "
    "means that the namespace has a release of that name; helm upgrade --install works either way.",
    section=INTERNALS,
    needs=["api"],
    erratum=Erratum(
        "That message comes from a check on the release's name alone: a chart with no object gets "
        "it too. The check on existing objects has a message of its own. What « Pièges courants » "
        "says of the first message is right.",
        severity="minor",
        wording="Si un objet du chart est déjà dans le cluster et n'appartient pas à cette "
        "release, Helm s'arrête sur `exists and cannot be imported into the current release`.",
    ),
    notes=[
        "Helm 4 spells the first message `release name check failed: cannot reuse a name that is "
        "still in use`."
    ],
    control=Control("the second release has another name", fails_on="as_written(second.status"),
)
def test_name_in_use(demo, as_written, helm, versions, control):
    demo("""
        helm create empty
        rm -r empty/templates/*
        helm upgrade --install first ./empty
    """)
    second = demo.show(f"helm install {'second' if control else 'first'} ./empty", check=False)

    # With no object in the chart, a check on objects could not refuse it.
    if not as_written(second.status == 0):
        is_helm_4 = versions["helm"].major >= 4
        cannot = "release name check failed: cannot reuse" if is_helm_4 else "cannot re-use"
        assert f"Error: INSTALLATION FAILED: {cannot} a name that is still in use" in second.stderr
    helm("upgrade --install first", demo.folder / "empty")
    assert helm.history("first") == [(1, "superseded"), (2, "deployed")]

    demo("""
        kubectl create configmap taken
        kubectl create configmap taken --dry-run=client -o yaml > empty/templates/taken.yaml
    """)
    clash = demo.show("helm install other ./empty 2>&1 | cut -d: -f1-4", check=False).stdout
    assert "exists and cannot be imported into the current release" in clash
    assert "still in use" not in clash


@claim(
    "Helm uses kubectl's current context. If the kubeconfig names no cluster that can be reached, "
    "helm list says 'Kubernetes cluster unreachable', and which address refused the connection.",
    section=PITFALLS,
    notes=[
        "The address in the message is the server of the current context, so a reader will see "
        "their own in place of 127.0.0.1:1.",
        "Helm 4 writes `kubernetes cluster unreachable`, in lower case.",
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
    "Helm installs the CRDs of crds/ at the first install, and neither updates nor removes them.",
    section=PRODUCTION,
    needs=["api"],
    erratum=Erratum(
        "An upgrade and an uninstall do leave them alone. But each `helm install` applies `crds/` "
        "again, and so updates a CRD that an earlier release left, unless `--skip-crds` is given.",
        helm=">=4",
        severity="minor",
        wording="Ni `helm upgrade` ni `helm uninstall` ne touchent aux CRD de `crds/`. Avec Helm "
        "4, un nouveau `helm install` les réapplique, sauf si vous passez `--skip-crds`.",
    ),
    control=Control("the CRD is in templates/", fails_on='after_upgrade == "first"'),
)
def test_crds_first_install_only(demo, as_written, helm, kubectl, namespace, control):
    group = f"{namespace}.example.com"
    path = f"demo/{'templates' if control else 'crds'}/crate.yaml"

    def edition():
        return kubectl.get(f"crd crates.{group}").metadata.labels.edition

    demo("""
        helm create demo
        rm -r demo/templates/*
    """)
    demo.write(path, CRD.replace("GROUP", group))
    demo(f"""
        helm install one ./demo
        sed -i.old 's/edition: first/edition: second/' {path}
        rm {path}.old
        helm upgrade one ./demo
    """)
    after_upgrade = edition()
    assert after_upgrade == "first"
    demo("helm uninstall one")
    assert edition() == "first"
    helm("install skipping --skip-crds", demo.folder / "demo")
    assert edition() == "first"

    demo("helm install two ./demo")
    labels = demo.show(f"kubectl get crd crates.{group} -o jsonpath='{{.metadata.labels}}'").json()
    if not as_written(labels == {"edition": "first"}):
        assert labels == {"edition": "second"}
