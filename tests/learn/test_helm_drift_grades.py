"""Wrong work on helm-drift fails with its own message and can still be solved. Odd work passes."""

import re

import pytest

pytestmark = [pytest.mark.cluster, pytest.mark.full]

FORCE = "$(helm upgrade --help | grep -o -m1 -e --force-conflicts || true)"  # Helm 4 has it
IS_HELM_3 = "helm version --short | grep -q ^v3"
REPLACE = f"$({IS_HELM_3} && echo --force || echo --force-replace --server-side=false)"
MADE = "kubectl create namespace $NAMESPACE; helm create thu; "
INSTALL = "helm install thu ./thu --set replicaCount=0"
NO_DEBUG = "kubectl set env deployment/kiosk DEBUG-; "
ROLLBACK = f"helm rollback kiosk 1 {FORCE}; "
LABEL = "kubectl label configmap menu app.kubernetes.io/managed-by=Helm; "
ANNOTATE = "kubectl annotate configmap menu meta.helm.sh/release-{name=menu,namespace=$NAMESPACE}; "
TAKE = "helm upgrade menu ./menu --take-ownership"
DELETE = "kubectl delete pvc data-south-0"


def cases(names, **table):
    return pytest.mark.parametrize(names, table.values(), ids=table.keys())


@pytest.fixture
def after(learner):
    def after(name, script):
        one = learner(f"helm-drift/{name}")
        one.start()
        one.types(script)
        return one

    return after


def fails_until_solved(one, message):
    """Work that deleted what had to be kept is solved by what `solve` tells: in a new scene."""
    outcome = one.check()
    assert outcome.startswith("failed")
    assert message in outcome
    if "Start again" in outcome:
        solution = one.coach.solution(one.task)
        assert not solution.commands
        assert one.coach.finish(one.task) == []
        one.start()
        one.types("; ".join(re.findall(r"`((?:helm|kubectl) .*?)`", solution.why)))
    else:
        one.solve()
    assert one.check() == f"passed: {one.task.title}"


@cases(
    ("script", "message"),
    applied=(
        "helm template thu thu --skip-tests --set replicaCount=0 | kubectl apply -f -",
        "stores no release",
    ),
    other_name=("helm install demo ./thu --set replicaCount=0", "with other names: demo"),
    other_namespace=(f"{INSTALL} -n $NAMESPACE-2 --create-namespace", "none there, but one in:"),
    other_namespace_and_store=(
        f"HELM_DRIVER=configmap {INSTALL} -n $NAMESPACE-2 --create-namespace",
        "none there, but one in:",
    ),
    no_account=(
        f"sed -i.bak 's/create: true/create: false/' thu/values.yaml; {INSTALL}",
        "Found: no ServiceAccount",
    ),
    other_chart=(
        "rm -r thu/templates/*; cd thu/templates; dry='--dry-run=client -o yaml'; "
        "kubectl create deployment thu --image=nginx --replicas=0 $dry > deployment.yaml; "
        "kubectl create service clusterip thu --tcp=80 $dry > service.yaml; "
        "kubectl create serviceaccount thu $dry > serviceaccount.yaml; helm install thu ..",
        "a chart that `helm create` wrote",
    ),
    failed=(f"! {INSTALL},service.port=99999", "revision 1 is failed"),
    uninstalled=(f"{INSTALL}; helm uninstall thu --keep-history", "it was uninstalled"),
    deleted=(f"{INSTALL}; kubectl delete deployment thu", "brings a deleted object back"),
    impostor=(
        f"{INSTALL}; kubectl delete deployment thu; "
        "kubectl create deployment thu --image=nginx --replicas=0",
        "another Deployment of that name",
    ),
)
def test_scaffold_fails(after, script, message):
    one = after("scaffold", MADE + script)
    values = (one.folder / "thu/values.yaml").read_text()

    fails_until_solved(one, message)

    assert (one.folder / "thu/values.yaml").read_text() == values


@cases(
    "script",
    other_chart_name="helm create demo; helm install thu demo --set replicaCount=0",
    packaged="helm package thu; helm upgrade -i thu thu-0.1.0.tgz --set replicaCount=0",
    renamed=f"mv thu/templates/{{deployment,web}}.yaml; {INSTALL},fullnameOverride=web",
    rest_of_the_lesson=f"{INSTALL}; kubectl delete service thu; "
    "! helm upgrade thu ./thu --reuse-values --set service.port=99999",
    # On Helm 4 the rollback meets a conflict, which leaves no revision marked deployed.
    rolled_back_after_an_edit=f"{INSTALL}; kubectl set image deployment/thu thu=nginx:1.30-alpine; "
    "helm rollback thu 1 || true",
)
def test_scaffold_passes(after, script):
    assert after("scaffold", MADE + script).check().startswith("passed")


@cases(
    ("script", "message"),
    manifest_follows_cluster=(
        f"helm upgrade kiosk ./kiosk --set replicas=0,greeting=Closed {FORCE}",
        "not the manifest to the cluster",
    ),
    helm_alone=(ROLLBACK, "Helm resets only the fields that the chart sets"),
    own_additions=(
        NO_DEBUG + ROLLBACK + "kubectl label service kiosk mended=yes",
        'metadata.labels.mended: declared nothing, live "yes"',
    ),
    owners_erased=(
        ROLLBACK
        + """kubectl patch deploy kiosk --type merge -p '{"metadata":{"managedFields":[{}]}}'""",
        "DEBUG",
    ),
    scaled_like_an_autoscaler=(
        NO_DEBUG + ROLLBACK + "kubectl patch deployment kiosk --subresource scale --type merge "
        """--field-manager kube-controller-manager -p '{"spec":{"replicas":2}}'""",
        "spec.replicas: declared 1, live 2",
    ),
    nothing_to_compare=(
        "kubectl label secret -l owner=helm --overwrite status=superseded",
        "name no current revision",
    ),
    chart_edited_and_history_gone=(
        "sed -i.bak s/Welcome/Closed/ kiosk/values.yaml; kubectl delete secret -l owner=helm; "
        f"helm install kiosk ./kiosk {FORCE}",
        "revision 1 declares something else",
    ),
    reinstalled=("helm uninstall kiosk; helm install kiosk ./kiosk", "deleted and made again"),
)
def test_repair_fails(after, script, message):
    fails_until_solved(after("repair", script), message)


@cases(
    "script",
    kubectl_alone=NO_DEBUG + "helm get manifest kiosk | kubectl apply -f -",
    field_by_field=NO_DEBUG + "kubectl scale deployment kiosk --replicas=1; "
    """kubectl patch configmap kiosk -p '{"data":{"greeting":"Welcome"}}'; """
    "kubectl expose deployment kiosk --port 80",
    replaced=f"helm upgrade kiosk ./kiosk {REPLACE}",
    restarted=f"helm upgrade kiosk ./kiosk --set replicas=1 {FORCE}; {NO_DEBUG}"
    "kubectl rollout restart deployment kiosk",
)
def test_repair_passes(after, script):
    assert after("repair", script).check().startswith("passed")


@cases(
    ("script", "message"),
    no_label=(ANNOTATE, "Found: it lacks app.kubernetes.io/managed-by=Helm\n"),
    label_as_annotation=(
        ANNOTATE + LABEL.replace("label", "annotate"),
        "managed-by is an annotation, and must be a label",
    ),
    lesson_s_namespace=(LABEL + ANNOTATE.replace("$NAMESPACE", "hm"), "namespace is hm, not "),
    marks_alone=(LABEL + ANNOTATE, "The marks only allow the adoption"),
    other_dish=(f"{TAKE} --set dish=rice {FORCE}", "Found: dish: rice"),
    dish_put_back_by_hand=(
        f"{TAKE} --set dish=rice {FORCE}; "
        """kubectl patch configmap menu -p '{"data":{"dish":"pho"}}'""",
        'data.dish: declared "rice", live "pho"',
    ),
    stray_label=(
        f"kubectl label configmap menu managed-by=Helm; {TAKE} --set dish=pho",
        "metadata.labels.managed-by: declared nothing",
    ),
    recreated=(
        "kubectl delete configmap menu; helm upgrade menu ./menu --set dish=pho",
        "deleted and made again",
    ),
)
def test_adopt_fails(after, script, message):
    fails_until_solved(after("adopt", script), message)


def test_adopt_does_not_advise_forcing_another_dish(after):
    one = after("adopt", f"{TAKE} --set dish=rice || true")
    is_helm_3 = one.types(IS_HELM_3, check=False).status == 0

    assert "--force-conflicts" not in one.check()
    fails_until_solved(
        one, "Found: dish: rice" if is_helm_3 else "your dish is not the ConfigMap's"
    )


@cases(
    "script",
    take_ownership=f"{TAKE} --set dish=pho",
    values_in_the_chart=f"echo 'dish: pho' > menu/values.yaml; {LABEL}{ANNOTATE}"
    "helm upgrade --install menu ./menu",
    reinstalled=f"helm uninstall menu; {LABEL}{ANNOTATE}helm install menu ./menu --set dish=pho",
    second_try=f"{TAKE} --set dish=rice {FORCE}; helm upgrade menu ./menu --set dish=pho",
)
def test_adopt_passes(after, script):
    assert after("adopt", script).check().startswith("passed")


@cases(
    ("script", "message"),
    both=("kubectl delete pvc --all", "north was only scaled to zero"),
    north_uninstalled=(f"{DELETE}; helm uninstall north", "the original StatefulSet north"),
    south_installed=("helm install south ./ledger", "has the old claim back"),
    still_mounted=(
        "kubectl run peek --image=nginx:1.30-alpine --overrides='"
        '{"spec":{"volumes":[{"name":"d","persistentVolumeClaim":{"claimName":"data-south-0"}}]}}'
        f"'; kubectl wait pod/peek --for=condition=PodScheduled; {DELETE} --wait=false",
        "these pods use it: peek",
    ),
)
def test_orphan_fails(after, script, message):
    fails_until_solved(after("orphan", script), message)


@cases(
    "script",
    by_label="kubectl delete pvc -l app=south",
    north_scaled_up=f"helm upgrade north ./ledger --set replicas=1; {DELETE}",
    south_installed_afresh=f"{DELETE}; helm install south ./ledger; "
    "kubectl wait --for=create pvc/data-south-0",
    lesson_s_comparison=f"helm install scratch ./scratch; {DELETE}",
)
def test_orphan_passes(after, script):
    assert after("orphan", script).check().startswith("passed")


DROP = "kubectl delete secret sh.helm.release.v1.kiosk.v2; "


@cases(
    ("script", "message"),
    upgrade_refused=(
        "helm upgrade kiosk ./kiosk --atomic 2>&1 | grep 'another operation'",
        "but `helm rollback` does",
    ),
    record_dropped=(DROP, "changes only Helm's records"),
    wrong_record_dropped=(DROP.replace("v2", "v1"), "revision 2 is pending-upgrade"),
    all_records_dropped=("kubectl delete secret -l owner=helm", "none of the Secrets"),
    back_to_the_bad_value=("helm rollback kiosk 2", "free, but not back where it was"),
    scaled_to_zero=(
        ROLLBACK + "kubectl scale deployment kiosk --replicas=0",
        "spec.replicas: declared 1, live 0",
    ),
    reinstalled=("helm uninstall kiosk; helm install kiosk ./kiosk", "deleted and made again"),
)
def test_unstick_fails(after, script, message):
    fails_until_solved(after("unstick", script), message)


@cases(
    "script",
    no_revision_named="helm rollback kiosk",
    record_dropped_then_upgraded=DROP + "helm upgrade kiosk ./kiosk",
    record_dropped_then_undone=DROP + "kubectl rollout undo deployment kiosk",
    freed_then_upgraded="helm rollback kiosk 2; helm upgrade kiosk ./kiosk --set os=linux",
)
def test_unstick_passes(after, script):
    assert after("unstick", script).check().startswith("passed")
