"""The small objects that these experiments commit to Git."""


def manifest(api_version, kind, name, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def config_map(name):
    return manifest("v1", "ConfigMap", name, data={"from": "git"})


def quota(memory):
    return manifest("v1", "ResourceQuota", "budget", spec={"hard": {"requests.memory": memory}})


def limit_range(memory):
    limits = [{"type": "Container", "max": {"memory": memory}}]
    return manifest("v1", "LimitRange", "ceiling", spec={"limits": limits})


def admin_binding(namespace):
    """Makes the namespace's default ServiceAccount a cluster administrator."""
    return manifest(
        "rbac.authorization.k8s.io/v1",
        "ClusterRoleBinding",
        namespace,
        roleRef={"kind": "ClusterRole", "name": "cluster-admin"},
        subjects=[{"kind": "ServiceAccount", "name": "default", "namespace": namespace}],
    )


def pod_spec(memory="16Mi", **fields):
    resources = {"requests": {"memory": memory}, "limits": {"memory": memory}}
    container = {"name": "nginx", "image": "nginx:1.30-alpine", "resources": resources}
    return {"containers": [container], **fields}


def deployment(name, pod):
    labels = {"app": name}
    template = {"metadata": {"labels": labels}, "spec": pod}
    spec = {"selector": {"matchLabels": labels}, "template": template}
    return manifest("apps/v1", "Deployment", name, spec=spec)


def elements(key, *values):
    """A list generator with one element for each value."""
    return {"list": {"elements": [{key: value} for value in values]}}
