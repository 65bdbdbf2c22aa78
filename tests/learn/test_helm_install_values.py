"""The task helm-install/write-values, with the real chart in the cache and with an empty cache."""

import json
import tarfile
from dataclasses import replace

import pytest
import yaml
from support.commands import kindlab

from kindlab.errors import EnvironmentFailure
from kindlab.resources import LABS
from kindlab.settings import Settings
from kindlab.supply.supplier import Supplier

FILE = "traefik-values.yaml"
LESSON = (LABS.parent / "manifests" / "helm-install" / FILE).read_text()


@pytest.fixture
def chart():
    try:
        return Supplier(replace(Settings.load(), offline=True)).chart("traefik")
    except EnvironmentFailure as missing:
        pytest.skip(missing.cause)


@pytest.fixture(params=["with the chart", "with an empty cache"])
def writer(request, learner, tmp_path):
    writer = learner("helm-install/write-values")
    if request.param == "with the chart":
        request.getfixturevalue("chart")
    else:
        empty = {"cache": tmp_path / "cache", "mirror": None, "chart": ()}
        writer.coach.settings = replace(writer.coach.settings, **empty)
    return writer


def only(situation):
    return pytest.mark.parametrize("writer", [situation], indirect=True)


def verdict(writer, text):
    writer.write(FILE, text)
    return writer.check()


def member(chart, name):
    with tarfile.open(chart.archive) as archive:
        return archive.extractfile(f"traefik/{name}").read().decode()


def test_untouched_work_fails_and_the_solution_passes(writer):
    assert "Found: no such file" in writer.check()
    writer.solve()
    assert writer.check().startswith("passed")


def test_the_command_needs_no_cluster_no_cache_and_no_setting(tmp_path):
    (tmp_path / FILE).write_text(LESSON)
    bare = dict.fromkeys(["KINDLAB_SOURCES", "KINDLAB_MIRROR", "KINDLAB_TRAEFIK_CHART"])
    env = bare | {"KINDLAB_CACHE": tmp_path / "cache", "KUBECONFIG": tmp_path / "none"}

    ran = kindlab("check", "helm-install/write-values", "--dir", tmp_path, env=env)

    assert ran.status == 0, ran.text


def by_helm(helm, writer):
    writer.coach.settings = replace(writer.coach.settings, helm=helm)
    Supplier(writer.coach.settings).helm  # noqa: B018 (a check would not fetch it)
    return writer


def full(*values):
    return pytest.param(*values, marks=pytest.mark.full)


HELMS = pytest.mark.parametrize("helm", ["4", full("3")])
ONLY_CHOICES = {
    "null": LESSON.replace("false", "null"),
    "max-unavailable": LESSON.replace("minAvailable: 1", "maxUnavailable: 1"),
    "percentage": LESSON.replace("minAvailable: 1", "minAvailable: 50%"),
    "quoted-bound": LESSON.replace("minAvailable: 1", 'minAvailable: "1"'),
    "yes-and-off": LESSON.replace("true", "yes").replace("false", "Off"),
    "harmless-repeat": LESSON + "deployment: {replicas: 2}",
}
OWN_GATEWAY = "{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: own}}"
WITH_MORE = {
    "labels": LESSON.replace("replicas: 2", "replicas: 2\n  podLabels: {replicas: two}"),
    "node-port": LESSON + "service: {spec: {type: NodePort, externalTrafficPolicy: Local}}",
    "another-port": LESSON + "ports: {web2: {port: 8001}}\nresources: {requests: {cpu: 100m}}",
    "second-document": LESSON + "---\ndeployment: {minReadySeconds: 5}",
    "own-gateway": LESSON + f"extraObjects: [{OWN_GATEWAY}]",
}


@only("with an empty cache")
@pytest.mark.parametrize("case", ONLY_CHOICES)
def test_write_values_passes_by_the_lesson_alone(writer, case):
    assert verdict(writer, ONLY_CHOICES[case]).startswith("passed")


@pytest.mark.full
@only("with the chart")
@HELMS
@pytest.mark.parametrize("case", ONLY_CHOICES | WITH_MORE)
def test_write_values_passes(writer, helm, case):
    assert verdict(by_helm(helm, writer), (ONLY_CHOICES | WITH_MORE)[case]).startswith("passed")


@only("with an empty cache")
def test_other_keys_cannot_be_judged_without_the_chart(writer):
    said = verdict(writer, WITH_MORE["node-port"])

    assert said.startswith("blocked")
    assert "kindlab start" in said


@only("with the chart")
@HELMS
@pytest.mark.parametrize(
    ("more", "remark"),
    [
        ("additionalArguments: [--providers.kubernetesGateway=false]", "provider is off"),
        full("image: {tag: latest}", "Helm refuses it: execution error"),
        full("additionalArguments: [--x.acme.y]", "You can not enable acme"),
        full("autoscaling: {enabled: true, maxReplicas: 3}", "ignore the two replicas"),
    ],
)
def test_write_values_fails_by_what_helm_renders(writer, helm, more, remark):
    said = verdict(by_helm(helm, writer), LESSON + more)

    assert said.startswith("failed")
    assert remark in said


def test_a_repeated_key_is_named_with_both_lines(writer):
    said = verdict(writer, LESSON + "deployment:\n  revisionHistoryLimit: 3")

    assert said.startswith("failed")
    assert "line 2 and line 15 both have the key deployment" in said


@pytest.mark.parametrize(
    ("right", "wrong", "remark"),
    [
        ("replicas: 2", 'replicas: "2"', 'line 3: deployment.replicas is the text "2"'),
        ("false", '"false"', "wants true or false. Remove the quotes"),
        ("replicas: 2", "replicas:2", "Put a space after the colon"),
        ("replicas: 2", "replicas: true", "is true, and the chart wants a whole number"),
        ("replicas: 2", "replicas: 1", "line 3: deployment.replicas is 1, and the task wants 2"),
        ("replicas: 2", "replica: 2", "Did you mean deployment.replicas?"),
        ("deployment:\n  replicas", "replicas", "Did you mean deployment.replicas?"),
        ("deployment:\n  replicas", "replicaCount", "Did you mean deployment.replicas?"),
        ("deployment:\n  replicas", "deployment.replicas", "Dots nest keys only in --set"),
        ("podDisruptionBudget", "poddisruptionbudget", "Did you mean podDisruptionBudget?"),
        ("providers:\n  kubernetesG", "kubernetesG", "Did you mean providers.kubernetesGateway?"),
        ("  enabled: false", "enabled: false", "line 13: gateway has nothing indented under it"),
        ("gateway:\n  enabled: false", "", "nothing turns the chart's own Gateway off"),
        ("minAvailable: 1", "minAvailable: 2", "no pod may leave"),
        ("minAvailable: 1", "maxUnavailable: 51%", "both pods may leave"),
        ("minAvailable: 1", "", "does not say how many pods must stay"),
        ("minAvailable: 1", "minAvailable: 1\n  maxUnavailable: 1", "line 8: Kubernetes refuses"),
        ("replicas: 2", "replicas: 2\n  kind: DaemonSet", "ignore the two replicas"),
        ("replicas: 2", "replicas: 2\n  kind: Deployment", "line 4: deployment.kind repeats"),
        ("false\n", "false\n---\ndeployment: {replicas: 3}", "line 16: deployment.replicas is 3"),
    ],
)
@pytest.mark.parametrize("writer", ["with an empty cache", full("with the chart")], indirect=True)
def test_write_values_fails(writer, right, wrong, remark):
    said = verdict(writer, LESSON.replace(right, wrong))

    assert said.startswith("failed")
    assert remark in said
    assert said.count("\n  ") == 1, said


@pytest.mark.full
@only("with the chart")
@pytest.mark.parametrize(
    ("text", "remark"),
    [
        (LESSON + "colour: blue", "has no key colour, and Helm refuses it"),
        (LESSON + "  colour: blue", "has no key gateway.colour, and Helm ignores it in silence"),
        (LESSON + "service: {type: NodePort}", "Did you mean service.spec.type?"),
        (LESSON + "image: {tag: 3.7}", "the chart wants text. Put it in quotes"),
        (LESSON + "log: {level: LOUD}", "must be one of"),
        (LESSON + "rbac: {enabled: true}", "line 15: rbac.enabled repeats the chart's default"),
    ],
)
def test_the_chart_shows_what_the_lesson_cannot(writer, text, remark):
    assert remark in verdict(writer, text)


@only("with the chart")
@pytest.mark.full
def test_a_whole_copy_of_the_defaults_is_only_ever_called_a_copy(writer, chart):
    values = yaml.safe_load(member(chart, "values.yaml"))
    values["deployment"]["replicas"] = 2
    values["podDisruptionBudget"] |= {"enabled": True, "minAvailable": 1}
    values["providers"]["kubernetesGateway"]["enabled"] = True
    values["gateway"]["enabled"] = False

    remarks = verdict(writer, yaml.safe_dump(values)).splitlines()[2:-1]

    # Mistakes would come first.
    assert [remark.endswith("repeats the chart's default") for remark in remarks[:8]] == [True] * 8
    assert len(remarks) <= 9


@only("with the chart")
@pytest.mark.full
def test_no_key_of_the_real_chart_is_called_a_stranger(writer, chart):
    def blanked(schema):
        return {name: blanked(key) for name, key in schema.get("properties", {}).items()} or None

    every_key = blanked(json.loads(member(chart, "values.schema.json")))

    said = verdict(writer, f"{yaml.safe_dump(every_key)}---\n{LESSON}")

    assert "has no key" not in said
    assert "Did you mean" not in said


@only("with an empty cache")
def test_with_helm_3_a_second_document_is_pointed_out(writer):
    writer.coach.settings = replace(writer.coach.settings, helm="3")

    assert "Helm 3 reads only the first" in verdict(writer, LESSON.replace("\n\n", "\n---\n"))


@pytest.mark.parametrize("odd", ["", "[]", "[[1]]", "{}", "{a: {b: 1}}", "1e30", "~", "'²'", "-1"])
@pytest.mark.parametrize("writer", ["with an empty cache", full("with the chart")], indirect=True)
def test_a_value_of_any_type_in_any_place_fails_without_a_traceback(writer, odd):
    texts = [
        odd,
        *(LESSON.replace(value, f": {odd}\n") for value in (": 2\n", ": 1\n", ": true\n")),
    ]
    texts += [f"{key}: {odd}" for key in ("deployment", "podDisruptionBudget", "providers")]

    assert {verdict(writer, text).partition(":")[0] for text in texts} == {"failed"}
