"""Each task of helm-drift is fair: to no work, to any right work, and to the usual mistakes."""

import pytest

from kindlab.errors import UsageError

pytestmark = pytest.mark.cluster
full = pytest.mark.full

FORCE = "$(helm upgrade --help | grep -o -m1 -e --force-conflicts || true)"  # Helm 4 has it


@pytest.fixture
def started(learner):
    def start(name):
        one = learner(f"helm-drift/{name}")
        one.start()
        return one

    return start


def test_scaffold_passes_once_solved(started):
    one = started("scaffold")
    assert "Expected: the release thu" in one.check()

    one.solve()

    assert one.check().startswith("passed")


@full
def test_scaffold_names_its_mistakes_and_survives_the_rest_of_the_lesson(started):
    one = started("scaffold")
    one.types("kubectl create namespace $NAMESPACE; helm create demo")

    one.types("helm template thu demo --skip-tests --set nameOverride=thu,replicaCount=0 > a.yaml")
    one.types("kubectl apply -f a.yaml")
    assert "stores no release" in one.check()

    one.types("kubectl delete -f a.yaml")
    one.types("helm install thu demo --set replicaCount=0,serviceAccount.create=false")
    assert "Found: no ServiceAccount" in one.check()

    one.types("helm upgrade thu demo --set replicaCount=0; kubectl delete service thu-demo")
    assert one.check().startswith("passed")


@full
def test_scaffold_solution_takes_over_applied_objects_and_keeps_their_chart(started):
    one = started("scaffold")
    one.types("kubectl create namespace $NAMESPACE; helm create thu")
    one.types("sed -i.bak 's/^replicaCount: 1/replicaCount: 0/' thu/values.yaml")
    one.types("helm template thu thu --skip-tests | kubectl apply -f -")

    one.solve()

    assert one.check().startswith("passed")
    assert "replicaCount: 0" in (one.folder / "thu/values.yaml").read_text()


def test_repair_lists_the_drift_and_passes_once_solved(started):
    one = started("repair")
    untouched = one.check()
    assert "Service kiosk: missing" in untouched
    assert 'data.greeting: declared "Welcome", live "Closed" (by kubectl-patch)' in untouched
    assert "spec.replicas: declared 1, live 0" in untouched
    assert "containers[name=nginx].env[name=DEBUG]: declared nothing" in untouched

    one.solve()

    assert one.check().startswith("passed")


@full
def test_repair_names_its_mistakes(started):
    one = started("repair")

    one.types(f"helm upgrade kiosk ./kiosk --set replicas=0,greeting=Closed {FORCE}")
    assert "not the manifest to the cluster" in one.check()

    one.types(f"helm upgrade kiosk ./kiosk --reset-values {FORCE}")
    assert "Helm resets only the fields that the chart sets" in one.check()

    one.types("kubectl set env deployment/kiosk DEBUG-")
    assert one.check().startswith("passed")

    one.types("helm uninstall kiosk; helm install kiosk ./kiosk")
    assert "deleted and made again" in one.check()


@full
def test_repair_accepts_kubectl_alone(started):
    one = started("repair")

    one.types("kubectl set env deployment/kiosk DEBUG-")
    one.types("helm get manifest kiosk | kubectl apply -f -")

    assert one.check().startswith("passed")


@full
def test_repair_explains_the_conflict_of_a_plain_upgrade_and_is_solved_from_there(started):
    one = started("repair")

    refused = one.types("helm upgrade kiosk ./kiosk", check=False).status != 0

    assert ("--force-conflicts" if refused else "Remove the others with kubectl") in one.check()
    one.solve()
    assert one.check().startswith("passed")


def test_adopt_passes_once_solved(started):
    one = started("adopt")
    assert "it lacks app.kubernetes.io/managed-by=Helm" in one.check()

    one.solve()

    assert one.check().startswith("passed")


@full
def test_adopt_names_its_mistakes_and_accepts_take_ownership(started):
    one = started("adopt")

    one.types(
        "kubectl annotate configmap menu meta.helm.sh/release-{name=menu,namespace=$NAMESPACE}"
    )
    assert "it lacks app.kubernetes.io/managed-by=Helm\n" in one.check()

    one.types("kubectl label configmap menu app.kubernetes.io/managed-by=Helm")
    assert "The marks only allow the adoption" in one.check()

    one.types("kubectl label configmap menu app.kubernetes.io/managed-by-")
    one.types(f"helm upgrade menu ./menu --take-ownership --set dish=rice {FORCE}")
    assert "overwrite an adopted object" in one.check()

    one.types("helm upgrade menu ./menu --set dish=pho")
    assert one.check().startswith("passed")

    one.types("kubectl delete configmap menu; helm upgrade menu ./menu --set dish=pho")
    assert "deleted and made again" in one.check()
    assert one.coach.finish(one.task) == []  # so that starting again, as it advises, works


def test_orphan_passes_once_solved(started):
    one = started("orphan")
    assert "both PVCs are still there" in one.check()

    one.solve()

    assert one.check().startswith("passed")


@full
def test_orphan_names_its_mistakes_and_accepts_deletion_by_label(started):
    one = started("orphan")
    chart = one.coach.labs.parent / "manifests/helm-drift/ledger"

    one.types(f"helm install south '{chart}' --set replicas=0")
    assert "has the old claim back" in one.check()
    with pytest.raises(UsageError, match="Remove it first"):
        one.solve()

    one.types("helm uninstall south; kubectl delete pvc -l app=south")
    assert one.check().startswith("passed")

    one.types("kubectl delete pvc --all")
    assert "north was only scaled to zero" in one.check()


def test_unstick_is_truly_stuck_and_passes_once_solved(started):
    one = started("unstick")
    assert "revision 2 is pending-upgrade" in one.check()
    assert "another operation" in one.types("helm upgrade kiosk ./kiosk", check=False).text

    one.solve()

    assert one.check().startswith("passed")


@full
def test_unstick_names_its_mistakes_and_accepts_dropping_the_record(started):
    one = started("unstick")

    one.types("kubectl delete secret sh.helm.release.v1.kiosk.v2")
    assert "changes only Helm's records" in one.check()

    one.types("helm upgrade kiosk ./kiosk --set os=plan9")
    assert "free, but not back where it was" in one.check()

    one.types("helm upgrade kiosk ./kiosk --reset-values")
    assert one.check().startswith("passed")

    one.types("helm uninstall kiosk; helm install kiosk ./kiosk")
    assert "deleted and made again" in one.check()
