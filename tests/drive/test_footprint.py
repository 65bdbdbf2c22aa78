import pytest

from kindlab.drive.evidence import Evidence
from kindlab.host.process import Finished


def footprint_of(command, stdout="", stdin=""):
    evidence = Evidence()
    evidence.command(Finished(command, 0, stdout, "", 0), stdin)
    return evidence.footprint


def test_every_object_is_seen_however_long_the_output():
    names = [f"{'long' * 20}-{number}" for number in range(80)]
    said = "".join(f"clusterrole.rbac.authorization.k8s.io/{name} created\n" for name in names)

    assert footprint_of("kubectl apply -f .", said).objects == [("clusterrole", n) for n in names]


@pytest.mark.parametrize(
    ("command", "stdout", "made"),
    [
        ("kubectl expose pod web", "service/web exposed\n", [("service", "web")]),
        ("kubectl create ns a -o name", "namespace/a\n", [("namespace", "a")]),
        ("helm install r c --create-namespace -n a", "", [("namespace", "a")]),
        ("kubectl apply -f .", "namespace/a unchanged\n", []),
        ("kubectl create ns a --dry-run=client", "namespace/a created (dry run)\n", []),
        ("kubectl get ns -o name", "namespace/a\n", []),
    ],
)
def test_only_what_was_made_counts(command, stdout, made):
    assert footprint_of(command, stdout).objects == made


@pytest.mark.parametrize(
    ("command", "stdin"),
    [
        ("kubectl get pods -n other", ""),
        ("helm list --namespace=other", ""),
        ("kubectl create namespace other", ""),
        ("kubectl apply -f -", "metadata:\n  namespace: other\n"),
    ],
)
def test_a_namespace_is_touched_however_it_is_named(command, stdin):
    assert footprint_of(command, stdin=stdin).namespaces == {"other"}
