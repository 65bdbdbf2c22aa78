import pytest


@pytest.fixture
def served(kubectl, wait):
    """A pod `web` behind a Service of that name, which it can reach through the cluster's DNS."""
    kubectl("run web --image=nginx:1.30-alpine --port=80 --expose")
    kubectl("wait --for=condition=Ready pod/web --timeout=15s")
    wait.until("the Service answers", lambda: kubectl.http("services/web:80"), contains="nginx")
    wait.until(
        "the pod reaches its Service by name",
        lambda: kubectl("exec web -- wget -T 2 -qO- http://web", check=False).stdout,
        contains="nginx",
        within=10,
    )
