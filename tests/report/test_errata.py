import re

import pytest
from support.reports import cell, result, step

from kindlab.errors import UsageError
from kindlab.report.errata import sheets
from kindlab.report.reproduction import as_typed


def test_a_sheet_says_where_what_and_on_which_versions():
    wrong = result("a", "erratum", section="Pièges", transcript=[step("helm list", "NAME  AGE")])
    cells = [
        cell(result("a", section="Pièges"), result("b"), result("c"), helm="3.19.0"),
        cell(wrong, result("b"), result("c", "broken")),
        cell(result("b", "erratum"), cell="next", canary=True),
    ]

    sheet = sheets(cells)["demo"]

    assert "Holding as written: 1. Errors: 1. Minor points: 0. Not settled: 1." in sheet
    assert "- Helm 3.19.0\n- Helm 4.2.0\n" in sheet
    assert "### 1. Pièges\n\n**The statement, in our words**: a holds.\n" in sheet
    assert "**What happens:** a is otherwise. *Tried with Helm 4.2.0.*\n" in sheet
    assert "It holds as written with Helm 3.19.0.\n" in sheet
    assert "```sh\nhelm list\n#   NAME AGE\n```" in sheet
    assert "demo/c" in sheet.partition("## Not settled")[2]
    assert "b is otherwise" not in sheet


def at(line, text="Words.", changed=False):
    return [{"file": "a.txt", "line": line, "fingerprint": "", "text": text, "changed": changed}]


def test_a_sheet_has_errors_first_and_follows_the_lesson():
    claims = [
        result("late", "erratum", severity="error", passages=at(90)),
        result("noted", notes=["By the way."], passages=at(1)),
        result("small", "erratum", severity="minor", passages=at(5)),
        result("early", "erratum", severity="error", passages=at(10, None, changed=True)),
        result("silent", passages=at(2)),
    ]

    sheet = sheets([cell(*claims)])["demo"]

    assert re.findall("^##+ (.*)", sheet, re.MULTILINE) == [
        *("Errors", "1. Line 10", "2. Line 90"),
        *("Minor points", "3. Line 5"),
        *("Notes", "Line 1"),
    ]
    assert "`a.txt:10`: **The lesson has changed here" in sheet


def test_a_sheet_names_only_the_tools_concerned_and_compares_no_figure():
    figure = {"name": "seconds", "seen": 101.6, "lesson": 20.6}
    terms = {"needs": ["widgets"], "transcript": [step("kubectl get widgets")], "figures": [figure]}
    tried = cell(result("a", "erratum", namespace="a-1", **terms))
    tried.environment |= {"widgets_addon": "2.1", "gadgets_addon": "1.0"}

    sheet = sheets([tried])["demo"]

    assert "*Tried with Kubernetes 1.34.3, widgets 2.1.*" in sheet
    assert "20.6" not in sheet


def test_a_claim_is_settled_by_the_cells_that_it_applies_to():
    elsewhere = cell(result("a", "blocked", applies=False), helm="3.19.0")

    assert "Holding as written: 1." in sheets([elsewhere, cell(result("a"))])["demo"]
    assert "It does not apply on Kubernetes 1.34, Helm 3." in sheets([elsewhere])["demo"]


def test_the_harness_is_left_out_of_the_commands():
    read = step("kubectl get configmap m -o json", '{"kind": "ConfigMap"}')
    transcript = [
        step('cd "$(mktemp -d)" && cp -R /home/me/manifests/demo/. .'),
        step("kubectl create namespace a-1f2e3d"),
        step("kubectl config set-context --current --namespace=a-1f2e3d"),
        step("cat > values.yaml", stdin="size: 2\n"),
        step("helm install m /cache/scratch/9f/demo/a/work/memo", "NAME: m\nSTATUS: deployed\n"),
        step("kubectl rollout status deployment/m", "Waiting\n"),
        {"note": "waited 0.2 s until it is ready"},
        read,
        read,
        step("helm get notes m -n a-1f2e3d-own", stderr="Error: release: not found\n", status=1),
        {"note": "It is in another namespace."},
    ]

    told = as_typed(result("a", "erratum", namespace="a-1f2e3d", transcript=transcript))

    assert told.splitlines() == [
        "cat > values.yaml <<'EOF'",
        "size: 2",
        "EOF",
        "helm install m ./memo",
        "kubectl get configmap m -o json",
        "helm get notes m -n demo-own",
        "#   Error: release: not found",
        "#   exit status 1",
        "# It is in another namespace.",
    ]


def test_controls_give_no_sheet():
    with pytest.raises(UsageError, match="without --controls"):
        sheets([cell(result("a"), controls=True)])
