"""The task helm-install/write-values, with the real chart in the cache and with an empty cache."""

import json
import tarfile
from dataclasses import replace

import pytest
import yaml
from support.commands import kindlab, run

from kindlab.drive.objects import from_yaml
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


VALID = [
    LESSON,
    LESSON.replace("false", "null"),
    LESSON.replace("minAvailable: 1", "maxUnavailable: 1"),
    LESSON.replace("minAvailable: 1", "minAvailable: 50%"),
    LESSON.replace("minAvailable: 1", 'minAvailable: "1"'),
    LESSON.replace("true", "yes").replace("false", "Off"),
    LESSON.replace("replicas: 2", "replicas: 2\n  podLabels: {gateway: edge, replicas: two}"),
    LESSON + "service: {spec: {type: NodePort, externalTrafficPolicy: Local}}",
    LESSON + "ports: {web2: {port: 8001}}\nresources: {requests: {cpu: 100m}}",
    LESSON.replace("replicas: 2", "replicas: 3") + "---\ndeployment: {replicas: 2}",
    LESSON + "---\ndeployment: {minReadySeconds: 5}",
]


@pytest.mark.parametrize("text", VALID, ids=range(len(VALID)))
def test_any_file_that_makes_the_choices_passes(writer, text):
    assert verdict(writer, text).startswith("passed")


@pytest.mark.full
@pytest.mark.parametrize("text", VALID, ids=range(len(VALID)))
def test_the_real_helm_renders_the_choices_from_every_file_that_passes(chart, tmp_path, text):
    (tmp_path / FILE).write_text(text)
    helm = Supplier(replace(Settings.load(), helm="4", helm_bin=None)).helm.path

    ran = run([helm, "template", chart.archive, "-f", tmp_path / FILE])

    assert ran.status == 0, ran.text
    made = {item.kind: item for item in from_yaml(ran.stdout)}
    assert made["Deployment"].spec.replicas == 2
    budget = made["PodDisruptionBudget"].spec
    assert budget.get("minAvailable", budget.get("maxUnavailable")) in {1, "50%"}
    assert ("GatewayClass" in made, "Gateway" in made) == (True, False)


@pytest.mark.parametrize(
    ("right", "wrong", "remark"),
    [
        ("replicas: 2", 'replicas: "2"', 'line 3: deployment.replicas is the text "2"'),
        ("false", '"false"', "wants true or false. Remove the quotes"),
        ("replicas: 2", "replicas:2", "Put a space after the colon"),
        ("replicas: 2", "replicas: true", "is true, and the chart wants a whole number"),
        ("replicas: 2", "replicas: 1", "line 3: deployment.replicas is 1, and the task wants two"),
        ("replicas: 2", "replica: 2", "Did you mean deployment.replicas?"),
        ("deployment:\n  replicas", "replicas", "Did you mean deployment.replicas?"),
        ("deployment:\n  replicas", "replicaCount", "Did you mean deployment.replicas?"),
        ("deployment:\n  replicas", "deployment.replicas", "Dots nest keys only in --set"),
        ("podDisruptionBudget", "poddisruptionbudget", "Did you mean podDisruptionBudget?"),
        ("providers:\n  kubernetesG", "kubernetesG", "Did you mean providers.kubernetesGateway?"),
        ("  enabled: false", "enabled: false", "line 13: gateway has nothing indented under it"),
        ("gateway:\n  enabled: false", "", "nothing asks for the chart's own Gateway off"),
        ("minAvailable: 1", "minAvailable: 2", "no pod may leave"),
        ("minAvailable: 1", "maxUnavailable: 51%", "both pods may leave"),
        ("minAvailable: 1", "", "does not say how many pods must stay"),
        ("minAvailable: 1", "minAvailable: 1\n  maxUnavailable: 1", "line 8: Kubernetes refuses"),
        ("replicas: 2", "replicas: 2\n  kind: DaemonSet", "ignore the two replicas"),
        ("replicas: 2", "replicas: 2\n  kind: Deployment", "line 4: deployment.kind repeats"),
        ("false\n", "false\n---\ndeployment: {replicas: 3}", "line 16: deployment.replicas is 3"),
    ],
)
def test_a_mistake_gets_one_remark_that_names_it(writer, right, wrong, remark):
    said = verdict(writer, LESSON.replace(right, wrong))

    assert said.startswith("failed")
    assert remark in said
    assert said.count("\n  ") == 1, said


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
def test_a_value_of_any_type_in_any_place_fails_without_a_traceback(writer, odd):
    texts = [
        odd,
        *(LESSON.replace(value, f": {odd}\n") for value in (": 2\n", ": 1\n", ": true\n")),
    ]
    texts += [f"{key}: {odd}" for key in ("deployment", "podDisruptionBudget", "providers")]

    assert {verdict(writer, text).partition(":")[0] for text in texts} == {"failed"}
