"""Seeing what a chart would do before it does it."""

from kindlab import Control, Erratum, claim, names

from .lesson import COMMANDS

DIFF_PLUGIN = "https://github.com/databus23/helm-diff --version v3.15.11"


@claim(
    "helm template installs nothing and shows exactly what is about to enter the cluster, a broad "
    "ClusterRole or a hostPath included.",
    section=COMMANDS,
    needs=["api"],
    erratum=Erratum(
        "It is a close preview, not an exact one. helm template leaves out crds/ and does not ask "
        "the cluster, so whatever a chart renders from lookup can differ. Run it with "
        "--include-crds to see the former, and with --dry-run=server to see the latter."
    ),
    control=Control("the chart is installed first", fails_on='kubectl.get("deployments,secrets")'),
)
def test_template_previews_install(helm, kubectl, shell, write_crd, namespace, control):
    crd = write_crd("nosy/crds/crate.yaml")
    shell.write("values.yaml", {"hostPath": "/var/log"})
    if control:
        helm("install thu ./nosy -f values.yaml")

    role, deployment = helm.template("thu ./nosy -f values.yaml")
    # Not both flags at once, which Helm 4 refuses wherever the CRD already exists.
    with_crds = helm.template("thu ./nosy -f values.yaml --include-crds")
    with_cluster = helm.template("thu ./nosy -f values.yaml --dry-run=server")

    assert role.rules == [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]
    assert deployment.spec.template.spec.volumes[0].hostPath.path == "/var/log"
    assert kubectl.get("deployments,secrets") == []
    assert kubectl(f"get --ignore-not-found crd/{crd} clusterrole/{namespace}-thu").stdout == ""

    helm("install thu ./nosy -f values.yaml")

    surprise, *previewed = helm.manifest("thu")
    assert previewed == [role, deployment]
    assert names(kubectl.get(f"crd/{crd} configmap/thu-surprise")) == [crd, "thu-surprise"]
    assert with_crds[0].metadata.name == crd
    assert with_cluster == [surprise, role, deployment]


@claim(
    "helm diff upgrade, which a plugin provides, previews what an upgrade would change.",
    section=COMMANDS,
    needs=["api", "internet", "host:github.com", "program:git", "program:curl|wget"],
    control=Control("the values are unchanged", fails_on="in changes"),
)
def test_diff_plugin(helm, kubectl, internet, versions, control):
    helm("install note ./plain")
    assert 'unknown command "diff"' in helm.fails("diff upgrade note ./plain").stderr
    # Helm 4 wants a signature by default, which a Git source cannot have. Helm 3 has no such flag.
    unsigned = ["--verify=false"] if versions["helm"].major >= 4 else []
    # The plugin downloads its own program, and stays half installed if that fails.
    internet.fetch(helm, f"plugin install {DIFF_PLUGIN}", *unsigned, undo="plugin uninstall diff")

    message = "hello" if control else "changed"
    preview = helm(f"diff upgrade note ./plain --no-color --set message={message}")

    changes = [" ".join(line.split()) for line in preview.stdout.splitlines()]
    assert '- message: "hello"' in changes
    assert '+ message: "changed"' in changes
    assert helm.history("note") == [(1, "deployed")]
    assert kubectl.get("configmap note").data.message == "hello"
