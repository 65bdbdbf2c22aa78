"""What the lesson claims. Each experiment starts in a private copy of manifests/my-lab/."""

from kindlab import Control, claim

from .lesson import CONFIG_MAPS


@claim(
    "An immutable ConfigMap refuses new data.",
    section=CONFIG_MAPS,
    needs=["api"],
    control=Control("the ConfigMap is left mutable", fails_on='colour == "blue"'),
)
def test_immutable_configmap(kubectl, control):
    kubectl("apply -f settings.yaml")
    if not control:
        kubectl.patch("configmap settings", {"immutable": True})

    change = kubectl("patch configmap settings -p", '{"data":{"colour":"red"}}', check=False)

    assert kubectl.get("configmap settings").data.colour == "blue"
    assert "field is immutable" in change.stderr
