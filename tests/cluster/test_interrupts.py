"""Signals at each stage of a run on a real cluster."""

import shlex
import sys
from signal import SIGHUP, SIGINT, SIGKILL, SIGTERM

import pytest
from support.background import eventually
from support.commands import KINDLAB

pytestmark = pytest.mark.cluster


def case(*values, full=False):
    label = "-".join(getattr(value, "name", str(value)) for value in values)
    return pytest.param(*values, id=label, marks=[pytest.mark.full] if full else [])


def assert_ended_tidily(sandbox, run, number):
    ran = run.finish()
    assert ran.status == 128 + number, ran.stdout
    sandbox.assert_nothing_is_left()
    return sandbox.course.report()


@pytest.mark.parametrize(("number", "jobs"), [case(SIGINT, 2), case(SIGTERM, 1, full=True)])
def test_a_signal_during_creation_leaves_nothing(sandbox, number, jobs):
    run = sandbox.start("-j", jobs, "--keep-cluster")
    run.until(sandbox.nodes, "the node exists")

    run.send(number)

    report = assert_ended_tidily(sandbox, run, number)
    assert report["interrupted"]
    assert (report["claims"], len(report["not_run"])) == ([], 4)


@pytest.mark.parametrize(
    ("number", "jobs"),
    [
        case(SIGTERM, 2),
        case(SIGINT, 1, full=True),
        case(SIGINT, 2, full=True),
        case(SIGTERM, 1, full=True),
    ],
)
def test_a_signal_during_an_experiment_leaves_only_the_report_so_far(sandbox, number, jobs):
    run = sandbox.start("-j", jobs, "demo/quick", "demo/stuck")
    run.until(sandbox.begun.exists, "the experiment has begun")
    run.until_it_says("demo/quick")

    run.send(number)

    report = assert_ended_tidily(sandbox, run, number)
    assert sandbox.course.verdicts() == {"quick": "confirmed"}
    assert (report["interrupted"], report["not_run"]) == (True, ["demo/stuck"])


@pytest.mark.full
def test_plain_pytest_cleans_up_after_a_hang_up(sandbox):
    report = f"--report={sandbox.course.root / 'report'}"
    run = sandbox.start_program(sys.executable, "-m", "pytest", "labs", "-k", "stuck", report)
    run.until(sandbox.begun.exists, "the experiment has begun")

    run.send(SIGHUP)

    assert assert_ended_tidily(sandbox, run, SIGHUP)["not_run"] == ["demo/stuck"]


@pytest.mark.full
def test_ctrl_c_cleans_up_though_it_also_ends_the_reader_of_the_output(sandbox):
    command = shlex.join(map(str, [*KINDLAB, *sandbox.course.arguments("demo/stuck")]))
    run = sandbox.start_program("bash", "-c", f"{command} 2>&1 | cat; exit ${{PIPESTATUS[0]}}")
    run.until(sandbox.begun.exists, "the experiment has begun")

    run.send(SIGINT)

    run.finish()
    sandbox.assert_nothing_is_left()
    assert sandbox.course.report()["not_run"] == ["demo/stuck"]


@pytest.mark.full
def test_signals_do_not_cut_the_teardown_short(sandbox):
    run = sandbox.start("demo/quick")
    run.until_it_says("Deleting the cluster")

    run.send(SIGINT)
    run.send(SIGINT)

    assert_ended_tidily(sandbox, run, SIGINT)
    assert sandbox.course.verdicts() == {"quick": "confirmed"}


@pytest.mark.full
@pytest.mark.parametrize("number", [SIGINT, SIGTERM, SIGKILL], ids=lambda number: number.name)
def test_a_signal_during_image_assembly_stops_mmdebstrap(sandbox, number):
    if sandbox.env["KINDLAB_SOURCES"] != "packages":
        pytest.skip("only --sources packages assembles images")
    (sandbox.cache / "debian").unlink()
    (sandbox.cache / "images").unlink()
    sandbox.env["KINDLAB_OFFLINE"] = "0"
    run = sandbox.start("demo/quick")
    run.until(lambda: any("apt-get" in line for line in sandbox.processes()), "apt runs")

    run.send(number)

    if number == SIGKILL:
        run.finish()
        eventually(lambda: not sandbox.processes(), "its processes have ended", within=15)
        assert "Removed the folder" in sandbox.kindlab("clean").text
        sandbox.assert_nothing_is_left()
    else:
        assert assert_ended_tidily(sandbox, run, number)["not_run"] == ["demo/quick"]
    assert [*sandbox.cache.glob("debian/*"), *sandbox.cache.glob("images/*")] == []


@pytest.mark.parametrize("jobs", [case(2), case(1, full=True)])
def test_clean_spares_a_live_run_and_removes_what_a_killed_one_left(sandbox, jobs):
    run = sandbox.start("-j", jobs, "demo/stuck", "demo/last")
    run.until(sandbox.begun.exists, "the experiment has begun")
    spared = sandbox.kindlab("clean", "--json").json()
    assert spared == {"removed": [], "left": [f"the cluster {sandbox.name}, which is in use"]}

    run.send(SIGKILL)
    run.finish()

    assert f"what was left of kindlab's cluster {sandbox.name}" in sandbox.kindlab("clean").text
    sandbox.assert_nothing_is_left()


@pytest.mark.full
def test_the_next_run_replaces_a_cluster_whose_creation_was_killed(sandbox):
    run = sandbox.start("demo/quick", "--keep-cluster")
    run.until(sandbox.nodes, "the node exists")
    run.send(SIGKILL)
    run.finish()

    ran = sandbox.run("demo/quick")

    assert ran.status == 0, ran.stdout
    assert "Creating the cluster" in ran.text
    sandbox.kindlab("clean")
    sandbox.assert_nothing_is_left()
