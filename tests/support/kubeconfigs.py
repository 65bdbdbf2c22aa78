"""Kubeconfigs that lead to a test's own servers."""

import yaml


def write_kubeconfig(path, server, context="theirs", user=None):
    config = {
        "current-context": context,
        "contexts": [{"name": context, "context": {"cluster": context, "user": context}}],
        "clusters": [{"name": context, "cluster": {"server": server}}],
        "users": [{"name": context, "user": user or {"token": "their-token"}}],
    }
    path.write_text(yaml.safe_dump(config))
    return path
