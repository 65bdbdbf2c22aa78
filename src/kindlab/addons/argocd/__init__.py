"""Argo CD and a Git server. These are the types of its fixtures."""

from kindlab.addons.argocd.client import ArgoCD
from kindlab.addons.argocd.git_server import GitServer

__all__ = ["ArgoCD", "GitServer"]
