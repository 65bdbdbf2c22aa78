"""A second Argo CD, in the experiment's namespace, for the `argocd` command to work on.

With --core that command runs the API server's code, which makes an admin password when it first
starts. On the shared Argo CD, the password would outlast the experiment.
"""

from .workloads import admin_binding, manifest

# With so few kinds to watch, the controller starts at little cost.
KINDS = "[{apiGroups: ['', argoproj.io], kinds: [ConfigMap, Application]}]"


def start(kubectl, namespace):
    """Runs a copy of the shared Argo CD's pod, less the ApplicationSet controller."""
    spec = kubectl.get("deployment argocd -n argocd").spec.template.spec
    containers = [each for each in spec.containers if each.name == "application-controller"]
    spec = {**spec, "containers": containers, "serviceAccountName": "default"}
    del spec["serviceAccount"]
    pod = manifest("v1", "Pod", "argocd", spec=spec)
    # The command finds the repo server by this label.
    pod["metadata"]["labels"] = {"app.kubernetes.io/name": "argocd-repo-server"}
    settings = [
        manifest("v1", "ConfigMap", "argocd-cm", data={"resource.inclusions": KINDS}),
        manifest("v1", "Secret", "argocd-secret", stringData={"server.secretkey": "unused"}),
    ]
    for item in settings:
        item["metadata"]["labels"] = {"app.kubernetes.io/part-of": "argocd"}
    default = kubectl.get("appproject default -n argocd")
    project = manifest(default.apiVersion, default.kind, "default", spec=default.spec)
    kubectl.apply(admin_binding(namespace), *settings, project, pod)
    kubectl("wait pod/argocd --for=condition=Ready --timeout=120s")


def command(kubectl, words):
    """Runs `argocd WORDS` against that copy."""
    return kubectl(f"exec argocd -c application-controller -- argocd --core {words}")
