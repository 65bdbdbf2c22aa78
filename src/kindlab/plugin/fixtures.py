"""The fixtures that experiments are written with. Their docstrings go into the manual."""

from collections.abc import Callable, Iterator

import pytest
from packaging.version import Version

from kindlab.claims.observation import AsWritten
from kindlab.claims.scope import release_of
from kindlab.cluster.nodes import Nodes
from kindlab.cluster.prepared import Prepared
from kindlab.cluster.records import Cluster
from kindlab.cluster.sharing import turn
from kindlab.drive.api import Api
from kindlab.drive.demo import Demo
from kindlab.drive.evidence import Evidence
from kindlab.drive.helm import Helm
from kindlab.drive.internet import Internet
from kindlab.drive.kubectl import Kubectl
from kindlab.drive.shell import Shell
from kindlab.drive.waits import Wait
from kindlab.errors import UsageError
from kindlab.plugin import workspace
from kindlab.plugin.experiment import Experiment, experiment_of
from kindlab.plugin.options import run_options
from kindlab.plugin.session import prepared_of
from kindlab.plugin.watchdog import begin_once_well


@pytest.fixture
def _experiment(request: pytest.FixtureRequest) -> Experiment:
    return experiment_of(request.node)


@pytest.fixture
def _prepared(_experiment: Experiment, request: pytest.FixtureRequest) -> Prepared:
    return prepared_of(request.node)


@pytest.fixture
def _cluster(_experiment: Experiment, _prepared: Prepared) -> Iterator[Cluster]:
    claim = _experiment.claim
    require(_experiment, "api")
    assert _prepared.cluster
    _experiment.began = None  # the wait for its turn is no part of it
    alone = claim.alone or _experiment.may_change_nodes
    with turn(_prepared.cluster.folder, alone=alone, exclusive=claim.exclusive):
        _experiment.has_turn = True
        begin_once_well(_experiment)
        yield _prepared.cluster


@pytest.fixture
def api(
    _experiment: Experiment, _cluster: Cluster, request: pytest.FixtureRequest
) -> Iterator[Api]:
    """Reads objects in the experiment's own namespace, without adding to the transcript."""
    with workspace.own_namespace(request.node, _cluster) as connection:
        yield connection.noting(_experiment.evidence.footprint.namespaces)


@pytest.fixture
def namespace(api: Api) -> str:
    """The experiment's namespace. Cluster-scoped objects whose name contains it go with it."""
    assert api.namespace
    return api.namespace


@pytest.fixture
def shell(_experiment: Experiment, request: pytest.FixtureRequest) -> Iterator[Shell]:
    """Runs bash and writes files, in a private copy of `manifests/LAB/`.

    Only this fixture understands `>` and `|`. If a script overlooks a failure before its last
    command, the report gets a warning.
    """
    if "api" in _experiment.claim.all_needs:
        request.getfixturevalue("api")
    with workspace.own_shell(request.node) as private:
        yield private


@pytest.fixture
def helm(shell: Shell) -> Helm:
    """Runs Helm, as in `helm("install db ./store", path)`.

    The first argument is split like a shell line, and later ones are passed whole. A status other
    than 0 fails the experiment, unless you pass `check=False`. Helm reaches the cluster only if the
    claim needs one.
    """
    return Helm(shell)


@pytest.fixture
def kubectl(shell: Shell, namespace: str) -> Kubectl:
    """Runs kubectl in the experiment's namespace. It is called in the same way as `helm`."""
    return Kubectl(shell, namespace)


@pytest.fixture
def demo(shell: Shell) -> Demo:
    """Runs the commands that go on the author's errata sheet. Each call is a new bash."""
    return Demo(shell)


@pytest.fixture
def as_written(_experiment: Experiment, _prepared: Prepared) -> AsWritten:
    """`as_written(holds)` records, and returns, whether the statement of the lesson has held.

    If the claim has several errata, pass the one that is meant as well.
    """
    is_control = _experiment.result.control is not None
    _experiment.as_written = AsWritten(_experiment.claim, _prepared.all_versions, is_control)
    return _experiment.as_written


@pytest.fixture
def wait(api: Api, _experiment: Experiment) -> Wait:
    """Waits for a condition under a deadline, or holds one for a time."""
    faults = _experiment.faults
    return Wait(api, _experiment.evidence, lambda since: faults.read().slow_seconds_since(since))


@pytest.fixture
def internet(_experiment: Experiment) -> Internet:
    """Downloads from other people's hosts, and outlasts a network that misbehaves."""
    require(_experiment, "internet")
    return Internet(_experiment.evidence)


@pytest.fixture
def evidence(_experiment: Experiment) -> Evidence:
    """Adds notes and figures to the report.

    Give the lesson's own figure only if the experiment ran with the lesson's own settings.
    """
    return _experiment.evidence


@pytest.fixture
def control(_experiment: Experiment) -> bool:
    """True under `--controls`, when the experiment must change its premise."""
    _experiment.has_read_control = True
    return _experiment.result.control is not None


@pytest.fixture
def versions(
    _experiment: Experiment, _prepared: Prepared, pytestconfig: pytest.Config
) -> dict[str, Version]:
    """The versions in use, as in `versions["helm"].major`.

    It also has `kubernetes`, `kubectl`, and the claim's charts and add-ons by name.
    """
    _experiment.result.reads_versions = True
    assumed = dict(each.partition("=")[::2] for each in pytestconfig.getoption("kindlab_assume"))
    return {name: release_of(it) for name, it in (_prepared.all_versions | assumed).items()}


@pytest.fixture
def pace(pytestconfig: pytest.Config) -> Callable[..., int]:
    """Picks a figure by `--pace`, as in `pace(lesson=30, fast=8)`."""

    def pick(*, lesson: int, fast: int) -> int:
        return lesson if run_options(pytestconfig).settings.pace == "lesson" else fast

    return pick


@pytest.fixture
def nodes(api: Api, _cluster: Cluster, _experiment: Experiment, _prepared: Prepared) -> Nodes:
    """The nodes' names, and a way to stop and start a worker."""
    assert _prepared.engine
    return Nodes(_cluster, _prepared.engine, api, _experiment.evidence)


def require(experiment: Experiment, need: str) -> None:
    if need not in experiment.claim.all_needs:
        raise UsageError(
            f"{experiment.claim.id} uses a fixture that needs {need!r}.",
            "Add that to the claim's needs.",
        )
