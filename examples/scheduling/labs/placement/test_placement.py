import json

from kindlab import Control, Erratum, claim, condition

from .lesson import MAINTENANCE, NETWORK, SPREADING


def on(node):
    return f"--overrides={json.dumps({'spec': {'nodeName': node}})}"


@claim(
    "With one pod allowed on each worker, a third replica stays Pending.",
    section=SPREADING,
    needs=["pods", "chart:spread"],
    control=Control("the rule is turned off", fails_on="len(placed) == 2"),
)
def test_third_replica_waits(helm, api, wait, chart, control):
    rule = "false" if control else "true"
    helm(f"install web {chart('spread').path} --set replicas=3 --set oneEach={rule}")

    def decided():
        return len([condition(pod, "PodScheduled") for pod in api.pods()])

    wait.until("the scheduler has seen each pod", decided, equals=3)
    placed = [pod.spec.nodeName for pod in api.pods() if "nodeName" in pod.spec]
    assert len(placed) == 2
    assert len(set(placed)) == 2


@claim(
    "The chart makes three replicas unless it is told otherwise.",
    section=SPREADING,
    needs=["chart:spread"],
    erratum=Erratum("From 0.2.0 on it makes two.", spread=">=0.2"),
)
def test_default_replicas(helm, chart, versions):
    _, deployment = helm.template("web", chart("spread").path)

    assert deployment.spec.replicas == (2 if versions["spread"].release >= (0, 2) else 3)


@claim(
    "A pod reaches a Service by its name, whichever worker it runs on.",
    section=NETWORK,
    needs=["shop"],
    control=Control("the name lacks its namespace", fails_on='"Welcome to nginx"'),
)
def test_service_from_each_worker(kubectl, wait, nodes, control):
    for number, worker in enumerate(nodes.workers):
        kubectl(f"run client-{number} --image=busybox:1.36", on(worker), "--", "sleep", "600")
    address = "shop" if control else "shop.shop"

    for pod in wait.ready_pods(2):
        ask = f"exec {pod.metadata.name} -- wget -qO- -T 2 http://{address}"
        wait.until(
            "the shop answers",
            lambda ask=ask: kubectl(ask, check=False).stdout,
            contains="Welcome to nginx",
            within=5 if control else 60,
        )


@claim(
    "Draining a worker moves a Deployment's pod to the other.",
    section=MAINTENANCE,
    needs=["pods"],
    control=Control("the worker is only cordoned", fails_on="after.spec.nodeName !="),
)
def test_drain_moves_pods(kubectl, wait, namespace, control):
    kubectl(f"create deployment {namespace} --image=nginx")
    (before,) = wait.ready_pods(1)

    if control:
        kubectl("cordon", before.spec.nodeName)
    else:
        kubectl("drain", before.spec.nodeName, f"--pod-selector=app={namespace}")

    (after,) = wait.ready_pods(1)
    assert after.spec.nodeName != before.spec.nodeName


@claim(
    "A maintenance window lasts 30 minutes by default, and one of over two hours is refused.",
    section=MAINTENANCE,
    needs=["windows"],
    control=Control("the window is one hour long", fails_on="kubectl.fails"),
)
def test_window_limits(kubectl, control):
    kubectl("apply -f window.yaml")
    assert kubectl.get("maintenancewindow kernel").spec.minutes == 30

    longer = json.dumps({"spec": {"minutes": 60 if control else 180}})
    refusal = kubectl.fails("patch maintenancewindow kernel --type=merge -p", longer)

    assert "less than or equal to 120" in refusal.stderr
