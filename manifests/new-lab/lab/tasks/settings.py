"""What a learner does: for each task a check, the scene that it starts from, and a solution."""

from kindlab.learn import Solution, Work, Workshop, expect, task, tr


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
def freeze(work: Work) -> None:
    settings = work.get("configmaps", "settings")
    colour = settings.get("data", {}).get("colour")
    # `tr` lets a text be translated. The title, the brief and the hints need none.
    expect(
        colour == "blue",
        tr("colour: blue in the ConfigMap's data"),
        found=tr("no colour") if colour is None else f"colour: {colour}",
        look=tr("Put it back. If the ConfigMap is frozen already, delete it and create it again."),
    )
    expect(
        settings.get("immutable"),
        tr("a ConfigMap that refuses changes"),
        found=tr("one that accepts them"),
        look=tr("`kubectl explain configmap` lists its fields."),
    )


@freeze.scene
def _(shop: Workshop) -> None:
    shop.kubectl("apply -f settings.yaml")


@freeze.solution
def _(shop: Workshop) -> Solution:
    target = f"configmap settings -n {shop.namespace}"
    patch = '{"immutable":true,"data":{"colour":"blue"}}'
    commands = [f"kubectl patch {target} -p '{patch}'"]
    settings = shop.api.find("configmaps", "settings")
    if settings is None or settings.get("immutable"):  # they deleted it, or froze it too soon
        commands[:0] = [f"kubectl delete {target} --ignore-not-found", f"kubectl create {target}"]
    return Solution(
        tr("Once immutable is true, the API server refuses changes to the data and to that field."),
        commands=commands,
    )
