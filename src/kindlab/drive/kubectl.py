"""The real kubectl, in the experiment's namespace."""

import json
from collections.abc import Mapping
from typing import Any

from kindlab.drive.objects import Fields
from kindlab.drive.shell import Output, Program, Shell, to_yaml


class Kubectl(Program):
    name = "kubectl"

    def __init__(self, shell: Shell, namespace: str) -> None:
        super().__init__(shell)
        self._namespace = namespace

    def get(self, words: str, *more: str) -> Any:
        """`kubectl get`: one object if it is named, otherwise a list."""
        found: Fields = self(f"get {words}", *more, "-o", "json").json()
        return found["items"] if found.kind == "List" else found

    def apply(self, *objects: Mapping[str, Any]) -> Output:
        return self("apply -f -", stdin=to_yaml(*objects))

    def patch(self, words: str, patch: Mapping[str, Any] | list[Any]) -> Output:
        return self(f"patch {words}", "-p", json.dumps(patch, separators=(",", ":")))

    def http(self, target: str, path: str = "/", *, namespace: str | None = None) -> str:
        """The answer of `services/NAME:PORT` or `pods/NAME:PORT`, or kubectl's complaint.

        It goes through the API server's proxy, since a Mac cannot reach a pod's address.
        """
        url = f"/api/v1/namespaces/{namespace or self._namespace}/{target}/proxy{path}"
        output = self("get --request-timeout=10s --raw", url, check=False)
        return output.stdout if output.status == 0 else output.stderr
