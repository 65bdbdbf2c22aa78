"""What a learner does: for each task a check, the scene that it starts from, and a solution."""

from kindlab.learn import Solution, expect, task


@task(
    "Freeze the settings",
    brief="""
        The namespace {namespace} holds the ConfigMap settings. Have Kubernetes refuse any change
        to its data, in which colour must stay blue.
    """,
    hints=[
        "One field of the ConfigMap does it: see `kubectl explain configmap`.",
        "It stands beside data, not under it.",
        "Set immutable: true with `kubectl edit configmap settings -n {namespace}`.",
    ],
    namespace="my-lab",
)
def freeze(work):
    settings = work.get("configmaps", "settings")
    colour = settings.get("data", {}).get("colour")
    expect(
        colour == "blue",
        "colour: blue in the ConfigMap's data",
        found=f"colour: {colour}",
        look="Put it back. If the ConfigMap is frozen already, delete it and create it again.",
    )
    expect(
        settings.get("immutable"),
        "a ConfigMap that refuses changes",
        found="one that accepts them",
        look="`kubectl explain configmap` lists its fields.",
    )


@freeze.scene
def _(shop):
    shop.kubectl("apply -f settings.yaml")


@freeze.solution
def _(shop):
    patch = '{"immutable":true,"data":{"colour":"blue"}}'
    return Solution(
        "Once immutable is true, the API server refuses changes to the data and to that field.",
        commands=[f"kubectl patch configmap settings -n {shop.namespace} -p '{patch}'"],
    )
