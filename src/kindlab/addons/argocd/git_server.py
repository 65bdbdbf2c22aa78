"""The Git server in the cluster. Commits go in through `kubectl exec`, so the host needs no git."""

from collections.abc import Mapping
from typing import Any

from kindlab.addons.argocd.client import NAMESPACE
from kindlab.drive.kubectl import Kubectl
from kindlab.drive.shell import to_yaml

_ADDRESS = f"git://git.{NAMESPACE}.svc"
_IN_SERVER = f"exec -i -n {NAMESPACE} deployment/git --"
_IMPORT = (
    'git init -q --bare -b main "$0" && git -C "$0" fast-import --quiet --force --date-format=now'
)
_END = "END-OF-FILE"


class GitServer:
    def __init__(self, kubectl: Kubectl, owner: str) -> None:
        self._kubectl = kubectl
        self._owner = owner

    def commit(self, repository: str, files: Mapping[str, str | Mapping[str, Any]]) -> str:
        """Makes these files the whole of the repository's main branch, and returns its URL."""
        path = f"{self._owner}/{repository}.git"
        lines = ["commit refs/heads/main", "committer kindlab <> now", "data 0"]
        for name, content in files.items():
            text = content if isinstance(content, str) else to_yaml(content)
            lines += [f"M 644 inline {name}", f"data <<{_END}", text.rstrip("\n"), _END]
        self._kubectl(f"{_IN_SERVER} sh -c", _IMPORT, path, stdin="\n".join(lines) + "\n")
        return f"{_ADDRESS}/{path}"
