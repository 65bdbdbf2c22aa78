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

    assert "Holding as written: 1. In need of a correction: 1." in sheet
    assert "- Kubernetes 1.34.3, Helm 3.19.0\n" in sheet
    assert "## Pièges\n\n### a\n\n**The lesson says:** a holds.\n" in sheet
    assert "**What happens** on Kubernetes 1.34, Helm 4: a is otherwise.\n" in sheet
    assert "It holds as written on Kubernetes 1.34, Helm 3.\n" in sheet
    assert "```sh\nhelm list\n#   NAME AGE\n```" in sheet
    assert "demo/c" in sheet.partition("## Not settled")[2]
    assert "b is otherwise" not in sheet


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
