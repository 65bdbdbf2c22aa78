"""The quizzes of helm-install."""

import re
import shlex
from dataclasses import replace
from functools import cache

import pytest
from support.commands import run

from kindlab.errors import Unavailable
from kindlab.settings import Settings
from kindlab.supply.supplier import Supplier

# Right, and spelled otherwise than in the solutions.
ANSWERS = {
    "read-defaults": {
        "replicas": "one",
        "service-type": "loadbalancer",
        "web-port": "\uff18\uff10\uff10\uff10",  # as a Japanese keyboard types 8000
        "gateways": "None",
    },
    "set-traps": {
        "type-of-yes": "A string.",
        "comma": "set-literal",
        "dots": "'example'",
        "list-length": "1",
    },
    "precedence": {"replicas": "4", "without-set": "six"},
    "numeric-tags": {
        "set-decimal": "1.20",
        "set-zero": "0123",
        "set-year": "app:2024",
        "force-string": "--set-literal",
        "file-decimal": "1.2",
    },
}


def full(*values):
    return pytest.param(*values, marks=pytest.mark.full)


@pytest.fixture(scope="module", autouse=True)
def helm():
    """Fetched here, since a check would not."""
    return Supplier(Settings.load()).helm.path


@pytest.fixture
def answerer(learner):
    return cache(lambda name: learner(f"helm-install/{name}"))


@pytest.fixture
def verdict(answerer):
    def verdict(name, changes=()):
        answers = ANSWERS[name] | dict(changes)
        lines = [f"{name}:", *(f"  {key}: {answer}" for key, answer in answers.items())]
        answerer(name).write("answers.yaml", "\n".join(lines))
        return answerer(name).check()

    return verdict


@pytest.mark.parametrize("name", ANSWERS)
def test_untouched_work_fails_and_the_solution_passes(answerer, name):
    assert "Found: no such file" in answerer(name).check()
    answerer(name).start()
    assert "is empty in answers.yaml" in answerer(name).check()
    answerer(name).solve()
    assert answerer(name).check().startswith("passed")


@pytest.mark.parametrize(
    ("name", "key", "answer"),
    [
        ("read-defaults", "replicas", "1 pod"),
        ("read-defaults", "replicas", "une seule réplique"),
        ("read-defaults", "gateways", "aucune"),
        ("read-defaults", "service-type", "Load Balancer"),
        ("read-defaults", "web-port", "le port 8000"),
        ("read-defaults", "web-port", "8000/TCP"),
        ("set-traps", "type-of-yes", "chaîne"),
        ("set-traps", "type-of-yes", "une chaîne de caractères"),
        ("set-traps", "dots", "la clé example"),
        ("set-traps", "comma", "--set-literal hosts=a,b"),
        full("set-traps", "comma", "--set-literal='hosts=a,b'"),
        full("set-traps", "comma", """--set-json 'hosts="a,b"'"""),
        full("set-traps", "comma", "helm template s scratch --set-literal hosts=a,b"),
        ("precedence", "replicas", "quatre"),
        ("precedence", "replicas", "4 répliques"),
        ("precedence", "without-set", "replicaCount: 6"),
        ("numeric-tags", "set-decimal", 'image: "app:1.20"'),
        ("numeric-tags", "set-zero", '"0123"'),
        ("numeric-tags", "force-string", """--set-json 'image.tag="2024"'"""),
        full("numeric-tags", "force-string", """--set-json 'image={"tag":"2024"}'"""),
        full("numeric-tags", "force-string", "set-string image.tag=2024"),
        full("numeric-tags", "force-string", "--set-literal image.tag=2024"),
    ],
)
def test_quiz_passes(verdict, name, key, answer):
    assert verdict(name, {key: answer}).startswith("passed")


@pytest.mark.parametrize(
    ("name", "key", "answer", "lesson"),
    [
        ("read-defaults", "replicas", "deux pods", "That is the lesson's choice"),
        ("read-defaults", "service-type", "ClusterIP", "Kubernetes' default"),
        ("read-defaults", "web-port", "80", "That is exposedPort"),
        ("read-defaults", "gateways", "1", "only once the provider is on"),
        ("set-traps", "type-of-yes", "un booléen", "--set knows only true and false"),
        ("set-traps", "list-length", "2", "Lists do not"),
        ("set-traps", "dots", "example.com/nom", "That takes an escaped dot"),
        ("set-traps", "comma", "--set-string", "still splits at the comma"),
        ("set-traps", "comma", "--set-string hosts=a,b", "Helm refuses it: failed parsing"),
        full("set-traps", "comma", r"--set 'hosts=a\,b'", "by an escape"),
        full("set-traps", "comma", "--set-literal host=a,b", '{"host": "a,b"}'),
        ("precedence", "replicas", "6", "merges all the files before it applies any --set"),
        ("precedence", "replicas", "2", "the weakest source"),
        ("precedence", "without-set", "3", "not the first that wins"),
        ("numeric-tags", "set-decimal", "1.2", "never reads one with a decimal point"),
        ("numeric-tags", "set-zero", "app:83", "start with a zero"),
        ("numeric-tags", "file-decimal", "1.20", "no trailing zero"),
        ("numeric-tags", "force-string", "--set-json", "2024 is a number too"),
        full("numeric-tags", "force-string", '--set-json image.tag="2024"', '{"tag": 2024}'),
    ],
)
def test_quiz_fails(verdict, name, key, answer, lesson):
    said = verdict(name, {key: answer})

    assert f"Found: {key}: {answer} (line " in said
    assert lesson in said


@pytest.mark.parametrize(
    ("name", "key", "answer"),
    [
        ("read-defaults", "service-type", "pas LoadBalancer"),
        ("read-defaults", "replicas", "1 or 2"),
        ("set-traps", "dots", "not example"),
        ("set-traps", "comma", "not --set-literal"),
        ("set-traps", "comma", "--set-literal ou --set"),
        ("set-traps", "comma", "--set-literal hosts=a,b ne marche pas"),
        ("set-traps", "comma", "--set-literal hosts=$HOSTS"),
        ("numeric-tags", "force-string", "--set-file image.tag=tag.txt"),
        ("numeric-tags", "file-decimal", "1.2 or 1.20"),
    ],
)
def test_an_answer_that_only_contains_the_right_one_cannot_be_read(verdict, name, key, answer):
    assert verdict(name, {key: answer}).startswith("failed: I could not read this")


@pytest.mark.parametrize(
    "odd", ["{a: [b]}", *map(full, ["[]", "''", "true", "1e30", "'\"'", "'#'", "helm"])]
)
def test_an_answer_of_any_type_fails_without_a_traceback(verdict, odd):
    for name, answers in ANSWERS.items():
        for key in answers:
            assert verdict(name, {key: odd}).startswith("failed")


def test_with_no_helm_a_flags_name_is_judged_and_a_whole_flag_is_not(answerer, verdict, tmp_path):
    coach = answerer("set-traps").coach
    coach.settings = replace(coach.settings, cache=tmp_path / "empty", mirror=None, helm_bin=None)

    assert verdict("set-traps").startswith("passed")
    said = verdict("set-traps", {"comma": "--set-literal hosts=a,b"})
    assert said.startswith("blocked")
    assert "kindlab start" in said


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("read-defaults", "type: LoadBalancer"),
        ("set-traps", 'debug: "yes"'),
        ("precedence", "replicas: 4"),
        ("numeric-tags", "app:1.20"),
    ],
)
@pytest.mark.full
def test_the_commands_of_briefs_and_hints_work_as_typed(answerer, helm, name, printed):
    try:
        assert Supplier(Settings.load()).chart("traefik")
    except Unavailable as missing:
        pytest.skip(missing.cause)
    reader = answerer(name)
    reader.start()
    texts = "\n".join([reader.task.brief, *reader.task.hints])

    commands = re.findall(r"helm ((?:show|template) [^`\n]+)", texts)
    ran = [run([helm, *shlex.split(words)], cwd=reader.folder) for words in commands]

    assert {each.status for each in ran} == {0}
    assert printed in ran[-1].text


def test_the_real_helm_agrees_on_dots(answerer, helm):
    answerer("set-traps").start()
    chart = answerer("set-traps").folder / "scratch"

    ran = run([helm, "template", chart, "--set", "annotations.example.com/nom=x"])

    assert "annotations: example: com/nom: x" in ran.text
