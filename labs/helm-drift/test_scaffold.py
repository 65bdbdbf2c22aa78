"""What helm create writes, and what it renders to."""

from kindlab import Control, claim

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
    "helm template turns the sample chart into 100 lines of YAML and 4 objects, which is 3.8 lines "
    "of source for each line of output.",
    section=SOURCE,
    notes=["Helm 4.2 prints three blank lines as well, so wc -l counts 103 there."],
)
def test_scaffold_render_size(helm, shell, versions):
    helm("create thu")
    source = int(shell("cat thu/templates/*.yaml thu/values.yaml | wc -l").stdout)

    rendered = helm("template thu ./thu")

    lines = rendered.stdout.splitlines()
    filled = len([line for line in lines if line])
    assert (filled, round(source / filled, 1)) == (100, 3.8)
    assert lines.count("") == (3 if versions["helm"].release >= (4, 2) else 0)
    objects = rendered.documents()
    assert [item.kind for item in objects] == ["ServiceAccount", "Service", "Deployment", "Pod"]
    assert objects[-1].metadata.annotations == {"helm.sh/hook": "test"}  # so an install makes 3


@claim(
    "Because it has parameters, one chart can be installed for dev, staging and production with "
    "three different values files.",
    section=SOURCE,
    needs=["api"],
    control=Control("the template has a fixed tag for its parameter", fails_on="images == {"),
)
def test_one_chart_three_environments(scaffold, helm, kubectl, shell, control):
    if control:
        fix = "s/.Values.image.tag | default //"
        shell(f"sed -i.bak '{fix}' thu/templates/deployment.yaml && rm thu/templates/*.bak")

    for environment in ("dev", "staging", "production"):
        helm(f"install {environment} ./thu -f environments/{environment}.yaml")

    images = {
        deployment.metadata.name: deployment.spec.template.spec.containers[0].image
        for deployment in kubectl.get("deployments")
    }
    assert images == {
        "dev-thu": "nginx:1.30-alpine",
        "staging-thu": "nginx:1.29-alpine",
        "production-thu": "nginx:1.28-alpine",
    }
