"""What helm create writes, and what it renders to."""

from kindlab import Erratum, claim

from .lesson import SOURCE


@claim(
    "helm create writes 219 lines of templates/*.yaml and 161 of values.yaml, 380 in all.",
    section=SOURCE,
)
def test_scaffold_source_size(helm, shell):
    helm("create thu")

    assert int(shell("cat thu/templates/*.yaml | wc -l").stdout) == 219
    assert int(shell("wc -l < thu/values.yaml").stdout) == 161


@claim(
    "helm template turns the scaffold into 100 lines and 4 objects: 3.8 lines of source for each.",
    section=SOURCE,
    erratum=Erratum(
        "Helm 4.2 prints 103 lines, or 3.7 lines of source for each. The three extra lines are "
        "blank, and the 4 objects are the same.",
        helm=">=4.2",
    ),
)
def test_scaffold_render_size(helm, shell, versions):
    helm("create thu")
    source = int(shell("cat thu/templates/*.yaml thu/values.yaml | wc -l").stdout)

    rendered = helm("template thu ./thu")

    lines = rendered.stdout.splitlines()
    expected = (103, 3.7) if versions["helm"].release >= (4, 2) else (100, 3.8)
    assert (len(lines), round(source / len(lines), 1)) == expected
    objects = rendered.documents()
    assert [item.kind for item in objects] == ["ServiceAccount", "Service", "Deployment", "Pod"]
    assert objects[-1].metadata.annotations == {"helm.sh/hook": "test"}  # so an install makes 3


@claim(
    "One chart serves dev, staging and production through three values files.",
    section=SOURCE,
)
def test_one_chart_three_environments(helm):
    helm("create thu")

    def rendered_for(environment):
        values = f"environments/{environment}.yaml"
        (deployment,) = helm.template("thu ./thu -s templates/deployment.yaml -f", values)
        return deployment.spec.replicas, deployment.spec.template.spec.containers[0].image

    assert rendered_for("dev") == (1, "nginx:1.30-alpine")
    assert rendered_for("staging") == (2, "nginx:1.29-alpine")
    assert rendered_for("production") == (5, "nginx:1.28-alpine")
