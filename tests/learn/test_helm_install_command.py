"""The task helm-install/safe-install, whose command the real Helm tries."""

import json
import socket
import textwrap
from dataclasses import replace

import pytest

from kindlab.errors import Unavailable
from kindlab.resources import MANIFESTS
from kindlab.supply.supplier import Supplier

CHART = "oci://ghcr.io/traefik/helm/traefik"
DIGEST = "sha256:" + "0123456789abcdef" * 4
FILE = "traefik-values.yaml"
VALUES = (MANIFESTS / "helm-install" / FILE).read_text()
COMMAND = (
    f"helm install traefik {CHART} --version 41.6.1 -n traefik --create-namespace"
    f" -f {FILE} --atomic --timeout 5m"
)
BOTH_HELMS = pytest.mark.parametrize("helm", ["4", pytest.param("3", marks=pytest.mark.full)])


def quick(*values):
    return pytest.param(*values)


def mostly_full(*cases):
    """Each case costs several runs of Helm, so only those under `quick` are in the default tier."""
    return [
        pytest.param(*case, marks=pytest.mark.full) if type(case) is tuple else case
        for case in cases
    ]


@pytest.fixture
def helm():
    return "4"


@pytest.fixture
def writer(learner, helm):
    writer = learner("helm-install/safe-install")
    writer.coach.settings = replace(writer.coach.settings, helm=helm, helm_bin=None)
    supplier = Supplier(writer.coach.settings)
    try:
        assert supplier.helm
        assert supplier.chart("traefik")
    except Unavailable as missing:
        pytest.skip(missing.cause)
    return writer


def answered(writer, command, risk="b"):
    writer.write("answers.yaml", f"safe-install:\n  command: {command}\n  risk: {risk}\n")
    return writer.check()


def verdict(writer, old, new):
    assert old in COMMAND
    return answered(writer, json.dumps(COMMAND.replace(old, new)))


@BOTH_HELMS
def test_untouched_work_fails_and_the_solution_passes(writer):
    assert "Found: no such file" in writer.check()
    writer.solve()
    assert writer.check().startswith("passed")


@pytest.mark.full
@pytest.mark.parametrize("helm", ["4.0.5"])
def test_the_solution_passes_on_a_helm_that_refuses_atomic(writer):
    writer.solve()

    assert writer.check().startswith("passed")
    assert "unknown flag: --atomic" in answered(writer, COMMAND)


@BOTH_HELMS
@pytest.mark.parametrize(
    ("usual", "other"),
    mostly_full(
        quick("helm install", "$ helm --namespace=other --debug upgrade -i"),
        ("helm install traefik", "helm upgrade -intraefik traefik"),
        ("install traefik", "install --name-template traefik"),
        ("-n traefik", "-n='traefik' --description --dry-run"),
        ("--atomic", "--atomic=false --atomic=T --dry-run=none --set service.spec.type=NodePort"),
        ("--timeout 5m", "--timeout 1h --timeout 4m60s  # five minutes"),
        ("--timeout 5m", ""),
        (f"-f {FILE}", "--values base.yaml,./deploy/traefik-values.yml"),
        (f"-f {FILE}", rf"-f .\{FILE}"),
        ("41.6.1", "'>=41.6.1 <=41.6.1'"),
        (" --version 41.6.1", ":41.6.1"),
        (" --version 41.6.1", f"@{DIGEST}"),
        (" --version 41.6.1", f'@{DIGEST} --version "41.6.1"'),
        (f"traefik {CHART} --version 41.6.1", f"--version 41.6.1 traefik --wait {CHART}"),
    ),
)
def test_safe_install_passes(writer, usual, other):
    assert verdict(writer, usual, other).startswith("passed")


@BOTH_HELMS
@pytest.mark.parametrize(
    ("right", "wrong", "lesson"),
    mostly_full(
        quick("--atomic", "--wait", "--wait alone, which leaves a failed release"),
        ("--atomic", "--atomic --atomic=0", "nothing that undoes it"),
        ("--atomic", "--description --atomic", "nothing that undoes it"),
        ("--atomic", "--atomic=yes", 'invalid argument "yes"'),
        ("--atomic", "--atomc", "Did you mean --atomic?"),
        ("--atomic", "-atomic", "two dashes"),
        ("helm install", "helm upgrade -i-wait", "unknown shorthand flag"),
        ("--atomic", "\u2013atomic", "the character U+2013"),
        quick("--atomic", "--atomic --wait legacy", "only after an equals sign"),
        ("--atomic", "--atomic --dry-run", "only prints"),
        ("--atomic", "--atomic --dry-run=server", "only prints"),
        ("--atomic", "--atomic -h", "only prints"),
        ("--atomic", "--atomic --install", "unknown flag: --install"),
        ("--atomic", "--atomic --set a", 'key "a" has no value'),
        ("--atomic", "--atomic --set a=1,deployment.replicas=2", "--set for deployment.replicas"),
        quick("5m", """5m --set-json 'deployment={"replicas":1}'""", "--set for deployment.repl"),
        ("--atomic", "--atomic --set deployment.kind=DaemonSet", "renders no Deployment"),
        ("--atomic", "--atomic --set colour=blue", "'colour' not allowed"),
        (" --atomic", "\n--atomic", "end each line but the last with a backslash"),
        ("helm install", "helm --atomic install", "Put the flags after `install`"),
        ("helm install", "helm upgrade", "needs --install"),
        ("helm install", "helm template", "only those two create one"),
        ("helm install", "kubectl install", "a command that starts with helm"),
        ("install traefik", "install", "helm install NAME CHART"),
        ("install traefik", "install -g", "a release named traefik"),
        quick(CHART, "traefik/traefik", "its whole address"),
        (CHART, f"{CHART}@sha256:...", "a whole digest"),
        (CHART, f"{CHART}:41.3.0", "mismatch: 41.6.1 is not 41.3.0"),
        (" --version 41.6.1", f"@{DIGEST} --version 41.3.0", "Found: 41.3.0"),
        ("--version 41.6.1", "", "the newest that fits"),
        ("41.6.1", "^41.0.0", "the newest that fits"),
        ("41.6.1", "'<=41.6.1'", "the newest that fits"),
        ("41.6.1", "v3.7.13", "not Traefik's own"),
        ("-n traefik", "", "would use the context's"),
        ("--create-namespace", "--create-namespace=false", "while the namespace is absent"),
        (f"-f {FILE}", "", "no values file"),
        (FILE, f"{FILE} -f more.yaml", "a file that is missing"),
        ("5m", "300", "a number with a unit"),
        ("5m", "5m1s", "would wait for 301 s"),
        (" 5m", "", "flag needs an argument: --timeout"),
    ),
)
def test_safe_install_fails(writer, right, wrong, lesson):
    said = verdict(writer, right, wrong)

    assert said.startswith("failed")
    assert lesson in said


@pytest.mark.full
@pytest.mark.parametrize(("helm", "said"), [("4", "passed"), ("3", "Helm 4's name for --atomic")])
def test_the_chosen_helm_decides_which_flags_there_are(writer, said):
    assert said in verdict(writer, "--atomic", "--rollback-on-failure")


@pytest.mark.full
@pytest.mark.parametrize("strategy", ["watcher", "legacy", "hookOnly"])
def test_helm_4_undoes_an_install_under_any_way_of_waiting(writer, strategy):
    assert verdict(writer, "--atomic", f"--atomic --wait={strategy}").startswith("passed")


@pytest.mark.full
def test_the_learners_own_files_are_rendered(writer):
    writer.write("one.yaml", "deployment: {replicas: 1}")
    writer.write("note.txt", "a note")
    assert "replicas are 1" in verdict(writer, FILE, f"{FILE},one.yaml")
    assert verdict(writer, FILE, f"one.yaml -f {FILE}").startswith("passed")
    assert verdict(writer, "5m", "5m --set-file commonLabels.a=note.txt").startswith("passed")

    writer.write(FILE, VALUES.replace("false", "true"))
    assert "renders the chart's own Gateway" in answered(writer, COMMAND)


@pytest.mark.full
@pytest.mark.parametrize("style", ["", "|", ">"])
@pytest.mark.parametrize("mark", [" \\", " `"])
def test_a_command_may_run_over_several_lines(writer, style, mark):
    lines = textwrap.indent(COMMAND.replace(" -", f"{mark}\n-"), "    ")

    assert answered(writer, f"{style}\n{lines}").startswith("passed")


@pytest.mark.parametrize(
    ("risk", "said"),
    mostly_full(
        quick("(b) a chart that changes from one run to the next", "passed"),
        ("un chart qui change d'une exécution à l'autre", "passed"),
        ("(B)", "passed"),
        ("a", "waiting and rolling back"),
        ("a or b", "I could not read this"),
    ),
)
def test_the_risk(writer, risk, said):
    assert said in answered(writer, COMMAND, risk)


@pytest.mark.full
@BOTH_HELMS
@pytest.mark.parametrize(
    ("more", "status"),
    [
        ("; {program}", "failed"),
        ("--description $({program})", "failed"),
        ("> {outside}/made", "failed"),
        ("--output-dir {outside}/made", "failed"),
        ("--post-renderer {program}", "blocked"),
        ("-f {url}/values.yaml", "blocked"),
        ("-f {outside}/values.yaml", "blocked"),
        ("-f link.yaml", "blocked"),
        ("-f-", "blocked"),
        ("--set-file commonLabels.a=../outside/values.yaml", "blocked"),
        ("--set-file commonLabels.a={url}", "blocked"),
        ("--repo {url}", "blocked"),
        ("--kube-apiserver {url} --kube-context prod", "passed"),
        ("--kubeconfig {outside}/values.yaml --repository-cache {outside}/made", "passed"),
    ],
)
def test_nothing_that_the_command_names_is_run_read_written_or_contacted(
    writer, tmp_path, more, status
):
    (outside := tmp_path / "outside").mkdir()
    (outside / "values.yaml").write_text("private: [")
    (program := outside / "program").write_text(f"#!/bin/sh\n: > {outside}/made\n")
    program.chmod(0o755)
    (writer.folder / "link.yaml").symlink_to(outside / "values.yaml")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"

        said = verdict(writer, "5m", "5m " + more.format(program=program, outside=outside, url=url))

        with pytest.raises(BlockingIOError):
            listener.accept()
    assert said.startswith(status)
    assert "private" not in said
    assert not (outside / "made").exists()
    assert {path.name for path in writer.folder.iterdir()} == {"answers.yaml", "link.yaml"}


@pytest.mark.full
def test_a_releases_name_is_never_taken_for_a_flag(writer):
    said = answered(writer, f"helm install --version 41.6.1 -- --generate-name {CHART}")

    assert 'release name "--generate-name": invalid release name' in said


def test_with_an_empty_cache_it_says_what_to_run(learner, tmp_path):
    writer = learner("helm-install/safe-install")
    empty = {"cache": tmp_path / "cache", "mirror": None, "helm_bin": None}
    writer.coach.settings = replace(writer.coach.settings, **empty)

    said = answered(writer, COMMAND)

    assert said.startswith("blocked")
    assert "kindlab start" in said
