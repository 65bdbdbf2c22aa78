"""Workers that run while the controller still prepares the cluster."""

from signal import SIGTERM

import pytest

pytestmark = pytest.mark.cluster

LAB = """
@claim("It needs no cluster.")
def test_early(helm):
    assert helm("version").stdout

@claim("It leaves a pod.", needs=["pods"])
def test_untidy(kubectl, shell, namespace):
    kubectl("create deployment web --image=nginx:1.30-alpine")
    kubectl("rollout status deployment web")
    shell(f'echo {namespace} > "$BEGUN"')

@claim("It finds that pod gone.", needs=["pods"])
def test_later(api, shell, wait):
    earlier = wait.until("the other has run", lambda: shell('cat "$BEGUN"', check=False).stdout)
    wait.until("its pod is gone", lambda: api.within(earlier.strip()).all("pods"), equals=[])
    assert api.get("namespaces", earlier.strip()).status.phase == "Active"
"""


@pytest.mark.full
def test_helm_runs_during_the_boot_and_namespaces_are_only_emptied(sandbox):
    sandbox.course.write(LAB)

    ran = sandbox.run("-j", 3)

    assert ran.status == 0, ran.stdout
    assert ran.text.index("confirmed demo/early") < ran.text.index("Loading nginx")
    sandbox.assert_nothing_is_left()


@pytest.mark.full
def test_a_signal_during_the_boot_keeps_the_verdicts_so_far(sandbox):
    sandbox.course.write(LAB)
    run = sandbox.start("-j", 3)
    run.until_it_says("demo/early")

    run.send(SIGTERM)

    assert run.finish().status == 128 + SIGTERM
    assert sandbox.course.verdicts() == {"early": "confirmed"}
    sandbox.assert_nothing_is_left()


@pytest.mark.full
def test_a_node_that_freezes_while_images_load_ends_the_run(sandbox):
    sandbox.course.write(LAB.replace('["pods"]', '["argocd"]'))
    run = sandbox.start("-j", 3)
    run.until_it_says("Loading argocd")

    sandbox.engine("pause", sandbox.node)

    assert run.finish(timeout=110).status == 3  # long before the loading's own limit
    assert sandbox.course.verdicts() == {"early": "confirmed", "untidy": "error", "later": "error"}
    sandbox.assert_nothing_is_left()


@pytest.mark.full
def test_two_runs_at_once_on_an_empty_cache_both_pass(sandbox):
    for borrowed in sandbox.cache.iterdir():
        borrowed.unlink()
    sandbox.env["KINDLAB_OFFLINE"] = "0"
    names = [sandbox.name, f"{sandbox.name}-2"]

    runs = [sandbox.start("demo/quick", "--cluster-name", name) for name in names]

    ran = [run.finish(timeout=900) for run in runs]
    assert [each.status for each in ran] == [0, 0], ran
    assert any("Waiting for another kindlab" in each.text for each in ran)
    sandbox.assert_nothing_is_left()
