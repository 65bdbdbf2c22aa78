"""A real OCI registry: a pod in the experiment's namespace, forwarded to a port on loopback.

Unlike a pod's address or a container beside the node, that works on every platform and engine.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from kindlab.drive.helm import Helm
from kindlab.drive.kubectl import Kubectl
from kindlab.drive.waits import Wait
from kindlab.errors import EnvironmentFailure

_PORT = 5000
_LOG = "port-forward.log"
_FORWARDING = re.compile(r"Forwarding from (127\.0\.0\.1:\d+) ->")
_DIGEST = re.compile(r"Digest: (sha256:[0-9a-f]{64})")


@dataclass(frozen=True)
class OciRegistry:
    url: str  # it has no TLS, so Helm needs --plain-http
    helm: Helm

    def push(self, archive: str) -> str:
        """Pushes a packaged chart, and returns the digest that Helm prints."""
        pushed = self.helm("push", archive, self.url, "--plain-http")
        if not (digest := _DIGEST.search(pushed.stdout + pushed.stderr)):
            raise EnvironmentFailure(f"Helm printed no digest. {pushed.describe()}")
        return digest[1]


@contextmanager
def running(image: str, helm: Helm, kubectl: Kubectl, wait: Wait) -> Iterator[OciRegistry]:
    probe = {"httpGet": {"path": "/v2/", "port": _PORT}, "periodSeconds": 1, "timeoutSeconds": 5}
    kubectl.apply(
        {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": "registry", "labels": {"app": "registry"}},
            "spec": {
                "terminationGracePeriodSeconds": 1,
                "containers": [{"name": "registry", "image": image, "readinessProbe": probe}],
            },
        }
    )
    wait.ready_pods(1, "app=registry")

    # kubectl picks the port, so no other experiment can take it first, and names it in the log.
    command = f"kubectl port-forward --address 127.0.0.1 pod/registry :{_PORT} > {_LOG}"
    log = kubectl.shell.folder / _LOG
    log.touch()
    kubectl.shell.evidence.equivalent(f"{command} &")
    with kubectl.shell.start(["bash", "-c", f"exec {command}"], shown_as=command) as forward:

        def addresses() -> list[str]:
            if not forward.process.running:
                raise EnvironmentFailure(forward.finish().describe())
            return _FORWARDING.findall(log.read_text())

        (address,) = wait.until("the registry's port is forwarded", addresses)
        yield OciRegistry(f"oci://{address}/charts", helm)
