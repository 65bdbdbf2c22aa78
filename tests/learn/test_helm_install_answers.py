"""The tasks of helm-install that are answered in answers.yaml."""

import json
import re
import textwrap
from dataclasses import replace
from functools import cache

import pytest
from support.commands import run

from kindlab.resources import LABS
from kindlab.settings import Settings
from kindlab.supply.supplier import Supplier

CHART = "oci://ghcr.io/traefik/helm/traefik"
DIGEST = "sha256:" + "0123456789abcdef" * 4
COMMAND = (
    f"helm install traefik {CHART} --version 41.6.1 -n traefik --create-namespace"
    " -f traefik-values.yaml --atomic --timeout 5m"
)
# Right, and spelled otherwise than in the solutions.
ANSWERS = {
    "read-defaults": {
        "replicas": "one",
        "service-type": "loadbalancer",
        "web-port": "\uff18\uff10\uff10\uff10",  # as a Japanese keyboard types 8000,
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
        "force-string": "--set-string image.tag=2024",
        "file-decimal": "1.2",
    },
    "safe-install": {"command": COMMAND, "risk": "(B)"},
}


@pytest.fixture
def verdict(learner):
    learner = cache(learner)

    def verdict(name, changes=()):
        answerer, answers = learner(f"helm-install/{name}"), ANSWERS[name] | dict(changes)
        lines = [f"{name}:", *(f"  {key}: {answer}" for key, answer in answers.items())]
        (answerer.folder / "answers.yaml").write_bytes("\n".join(lines).encode())
        return answerer.check()

    return verdict


@pytest.fixture
def command_verdict(verdict):
    return lambda command: verdict("safe-install", {"command": json.dumps(command)})


@pytest.mark.parametrize("name", ANSWERS)
def test_untouched_work_fails_and_the_solution_passes(learner, name):
    answerer = learner(f"helm-install/{name}")
    assert "Found: no such file" in answerer.check()
    answerer.start()
    assert "is empty in answers.yaml" in answerer.check()
    answerer.solve()
    assert answerer.check().startswith("passed")


@pytest.mark.parametrize("name", ANSWERS)
def test_other_spellings_pass(verdict, name):
    assert verdict(name).startswith("passed")


@pytest.mark.parametrize(
    ("name", "key", "answer", "lesson"),
    [
        ("read-defaults", "web-port", "80", "That is exposedPort"),
        ("read-defaults", "gateways", "1", "only once the provider is on"),
        ("set-traps", "type-of-yes", "Boolean", "--set knows only true and false"),
        ("set-traps", "list-length", "2", "Lists do not"),
        ("precedence", "replicas", "6", "merges all the files before it applies any --set"),
        ("precedence", "without-set", "3", "not the first that wins"),
        ("numeric-tags", "set-decimal", "1.2", "never reads one with a decimal point"),
        ("numeric-tags", "set-zero", "83", "start with a zero"),
        ("numeric-tags", "file-decimal", "1.20", "no trailing zero"),
        ("safe-install", "risk", "a", "waiting and rolling back"),
    ],
)
def test_a_typical_mistake_is_explained(verdict, name, key, answer, lesson):
    said = verdict(name, {key: answer})

    assert f"Found: {key}: {answer} (line " in said
    assert lesson in said


def test_the_real_helm_agrees_where_no_experiment_asks_the_same_question():
    helm, chart = (
        Supplier(Settings.load()).helm.path,
        LABS.parent / "manifests/helm-install/scratch",
    )

    def render(*flags):
        return run([helm, "template", chart, *flags]).text

    assert 'key "b" has no value' in render("--set-string", "hosts=a,b")
    assert "annotations: example: com/nom: x" in render("--set", "annotations.example.com/nom=x")
    assert 'tag: "2024"' in render("--set-literal", "image.tag=2024")


@pytest.mark.parametrize("odd", ["[]", "{a: [b]}", "''", "true", "1e30", "'\"'", "'#'", "helm"])
def test_an_answer_of_any_type_fails_without_a_traceback(verdict, odd):
    for name, answers in ANSWERS.items():
        for key in answers:
            assert verdict(name, {key: odd}).startswith("failed")


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        ("helm install", "$ helm upgrade --install"),
        ("helm install", "helm --namespace=other --debug upgrade -i"),
        ("-n traefik", "--namespace=traefik"),
        ("-n traefik", "-ntraefik"),
        ("-n traefik", "-n='traefik'"),
        ("--atomic", "--rollback-on-failure --wait=watcher"),
        ("--atomic", "--atomic=true --set service.spec.type=NodePort"),
        ("--timeout 5m", "--timeout=300s"),
        ("--timeout 5m", "--timeout 4m60s  # five minutes"),
        ("--timeout 5m", ""),
        ("-f traefik-values.yaml", "--values base.yaml,./deploy/traefik-values.yml"),
        ("-f traefik-values.yaml", r"-f .\traefik-values.yaml"),
        (" --version 41.6.1", ":41.6.1"),
        (" --version 41.6.1", f"@{DIGEST}"),
        (" --version 41.6.1", f'@{DIGEST} --version "41.6.1"'),
        (f"traefik {CHART} --version 41.6.1", f"--version 41.6.1 traefik --wait {CHART}"),
    ],
)
def test_a_command_that_helm_reads_alike_passes(command_verdict, usual, other):
    assert usual in COMMAND
    assert command_verdict(COMMAND.replace(usual, other)).startswith("passed")


@pytest.mark.parametrize("style", ["", "|", ">"])
@pytest.mark.parametrize("mark", [" \\", " `"])
def test_a_command_may_run_over_several_lines(verdict, style, mark):
    lines = textwrap.indent(COMMAND.replace(" -", f"{mark}\n-"), "    ")

    assert verdict("safe-install", {"command": f"{style}\n{lines}"}).startswith("passed")


@pytest.mark.parametrize(
    ("right", "wrong", "lesson"),
    [
        ("--atomic", "--wait", "--wait alone, which leaves a failed release"),
        ("--atomic", "--atomic=false", "nothing that undoes it"),
        ("--atomic", "--atomc", "Did you mean --atomic?"),
        ("--atomic", "-atomic", "two dashes"),
        ("--atomic", "\u2013atomic", "typographic character U+2013"),
        ("--atomic", "--atomic --wait legacy", "only after an equals sign"),
        ("--atomic", "--atomic --dry-run", "only prints"),
        ("--atomic", "--atomic --install", "`helm install` has no --install"),
        ("--atomic", "--atomic --set a=1,deployment.replicas=1", "--set for deployment.replicas"),
        (" --atomic", "\n--atomic", "end each line but the last with a backslash"),
        ("helm install", "helm --atomic install", "comes first"),
        ("helm install", "helm upgrade", "There is no release yet"),
        ("install traefik", "install", "helm install NAME CHART"),
        (CHART, "traefik/traefik", "its whole address"),
        (CHART, f"{CHART}@sha256:...", "a whole digest"),
        (CHART, f"{CHART}:41.3.0", "41.3.0 and 41.6.1"),
        ("--version 41.6.1", "", "the newest that fits"),
        ("41.6.1", "^41.0.0", "the newest that fits"),
        ("41.6.1", "v3.7.13", "not Traefik's own"),
        ("-n traefik", "", "would use the context's"),
        ("--create-namespace", "", "while the namespace is absent"),
        ("-f traefik-values.yaml", "", "no values file"),
        ("5m", "300", "a number with a unit"),
        ("5m", "10m", "five minutes at most"),
        (" 5m", "", "--timeout has no value"),
    ],
)
def test_a_mistake_in_the_command_is_named(command_verdict, right, wrong, lesson):
    assert lesson in command_verdict(COMMAND.replace(right, wrong))


@pytest.mark.parametrize("form", ["; touch {}", " $(touch {})", " `touch {}`"])
def test_the_command_is_never_run(command_verdict, tmp_path, form):
    assert command_verdict(COMMAND + form.format(tmp_path / "ran")).startswith("failed")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("helm", ["4", pytest.param("3", marks=pytest.mark.full)])
@pytest.mark.parametrize("verb", ["install", "upgrade"])
def test_every_flag_of_the_real_helm_is_known_with_its_arity(command_verdict, helm, verb):
    program = Supplier(replace(Settings.load(), helm=helm, helm_bin=None)).helm.path
    flags = re.findall(
        r"^ +(?:(-\w), )?(--[\w-]+)( \S+)?  ", run([program, verb, "-h"]).stdout, re.M
    )
    assert len(flags) > 50

    for short, long, value in flags:
        for flag in filter(None, (short, long)):
            said = command_verdict(f"helm {verb} {flag}")
            needs_value = bool(value) and "[=" not in value
            assert (flag, "has no value" in said) == (flag, needs_value)
            assert "has no -" not in said
            assert "has no flag" not in said
