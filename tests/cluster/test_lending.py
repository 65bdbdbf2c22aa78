"""A temporary cluster that serves several runs, as `kindlab bisect` has one."""

import signal

import pytest
from support import chart_releases
from support.background import eventually
from support.commands import KINDLAB
from support.servers import Server

NEED = '[needs.shop]\nnamespace = "shop"\ncharts = [{ chart = "web", name = "shop" }]\n'
KUBECONFIG = """{current-context: a, contexts: [{name: a, context: {cluster: a}}],
    clusters: [{name: a, cluster: {server: "https://127.0.0.1:1"}}]}"""
LAB = """
    @claim("A new shop is blue.", needs=["shop"])
    def test_blue(helm, kubectl):
        assert len(helm("history shop -n shop -o json").json()) == 1
        assert kubectl.get("configmap web -n shop").data.colour == "blue"

    @claim("It never ends.", needs=["api", "chart:web"])
    def test_stuck(shell):
        shell('touch "$BEGUN"; sleep 600')
"""


def test_a_lent_cluster_outlasts_its_borrowers_and_is_never_kept(fake):
    with fake.clusters(on_create=f"echo '{KUBECONFIG}' >\"${{4#*=}}\"").lent("one") as lent:
        with fake.clusters().running("one", keep=False) as borrowed:
            assert borrowed == lent
        assert list(fake.state["containers"]) == ["one"]
        assert lent.is_temporary
        assert fake.clusters().delete_if("one", "abandoned") == "in use"

    assert not fake.state["containers"]


@pytest.fixture
def bisect(sandbox):
    sandbox.env["KINDLAB_OFFLINE"] = "0"  # the chart's repository is on loopback
    with Server() as server:
        colours = {"1.0.0": "blue", "1.1.0": "blue", "1.2.0": "red"}
        declared = chart_releases.publish(server, sandbox.course, colours)
        sandbox.course.add("kindlab.toml", declared + NEED)
        sandbox.course.write(LAB)
        yield lambda claim: ["bisect", claim, "--chart", "web=1.0..1.2", "--json"]


@pytest.mark.cluster
@pytest.mark.full
def test_one_cluster_serves_every_release_and_its_need_is_installed_anew(sandbox, bisect):
    ran = sandbox.kindlab(*bisect("demo/blue"))

    assert (ran.json()["last_same"], ran.json()["candidates"]) == ("1.1.0", ["1.2.0"])
    assert ran.stderr.count("(Kubernetes") == 2  # the beginning and the end of one creation
    sandbox.assert_nothing_is_left()


@pytest.mark.cluster
@pytest.mark.full
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_cluster_goes_after_a_signal(sandbox, bisect, number):
    program = sandbox.start_program(*KINDLAB, *bisect("demo/stuck"))
    program.until(sandbox.begun.exists, "the experiment has begun")

    program.send(number)

    if number == signal.SIGKILL:
        program.finish()
        eventually(lambda: not sandbox.processes(), "its run has ended too")
        assert sandbox.nodes()
        assert sandbox.kindlab("clean").status == 0
    else:
        assert program.finish().status == 128 + number
    sandbox.assert_nothing_is_left()
