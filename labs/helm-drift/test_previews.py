"""Seeing what a chart would do before it does it."""

from kindlab import Control, Erratum, claim

from .lesson import COMMANDS

DIFF_PLUGIN = "https://github.com/databus23/helm-diff --version v3.15.11"
CRD = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: crates.GROUP}
spec:
  group: GROUP
  scope: Namespaced
  names: {kind: Crate, plural: crates}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
"""
LOOKUP = '{{ if lookup "v1" "Namespace" "" "default" }}\n'
EXTRA = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: extra}\n"


@claim(
    "helm template installs nothing and shows exactly what is about to enter the cluster, such as "
    "a broad ClusterRole or a hostPath.",
    section=COMMANDS,
    needs=["api"],
    erratum=Erratum(
        "The preview is not always exact. helm template leaves out crds/ unless it is given "
        "--include-crds, and what a chart renders from lookup unless it is given --dry-run=server.",
        severity="minor",
        wording="Đầu ra của helm template chứa gần hết những gì chart sẽ tạo, nên đáng đọc trước. "
        "Thêm --include-crds để thấy thư mục crds/, hoặc --dry-run=server nếu chart dùng lookup.",
    ),
    control=Control("the chart has neither crds/ nor a lookup", fails_on="as_written("),
)
def test_template_previews_install(demo, as_written, helm, kubectl, shell, namespace, control):
    def kinds(flag):
        return {item.kind for item in helm.template("thu", demo.folder / "thu", flag)}

    shell.write("values.yaml", {"hostPath": "/var/log"})
    role, deployment = helm.template("thu ./nosy -f values.yaml")
    assert role.rules == [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]
    assert deployment.spec.template.spec.volumes[0].hostPath.path == "/var/log"
    assert kubectl.get("deployments,secrets") == []

    group = f"{namespace}.example.com"
    demo("helm create thu")
    demo.write(f"thu/{'templates' if control else 'crds'}/crate.yaml", CRD.replace("GROUP", group))
    demo.write("thu/templates/extra.yaml", EXTRA if control else LOOKUP + EXTRA + "{{ end }}\n")
    previewed = demo.show("helm template thu ./thu | grep ^kind:  # the preview").stdout.split()
    # Before the install, since Helm 4 may refuse a dry run over a CRD that exists.
    with_crds, with_cluster = kinds("--include-crds"), kinds("--dry-run=server")

    demo("helm install thu ./thu --set replicaCount=0")
    demo.show(f"kubectl get crd/crates.{group} configmap/extra -o name  # installed as well")

    installed = {"CustomResourceDefinition", "ConfigMap"}
    if not as_written(installed <= set(previewed)):
        assert installed.isdisjoint(previewed)
        assert installed & with_crds == {"CustomResourceDefinition"}
        assert installed & with_cluster == {"ConfigMap"}
    demo(f"kubectl delete crd crates.{group}")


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
