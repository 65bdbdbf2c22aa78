"""The words that experiments are written in. docs/experiments.md describes each."""

import shlex
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pytest
from packaging.version import Version

from kindlab.cluster import leaks, namespaces
from kindlab.cluster.bench import Bench
from kindlab.cluster.lifecycle import Cluster
from kindlab.cluster.turns import turn
from kindlab.drive.api import Api
from kindlab.drive.evidence import Evidence
from kindlab.drive.helm import Helm
from kindlab.drive.internet import Internet
from kindlab.drive.kubectl import Kubectl
from kindlab.drive.shell import Shell
from kindlab.drive.waits import Wait
from kindlab.errors import KindlabError, UsageError
from kindlab.plugin.options import choices
from kindlab.plugin.session import bench_of, handoff_of
from kindlab.plugin.verdicts import Experiment, experiment_of

_CONNECTION = pytest.StashKey[Api]()


@dataclass(frozen=True)
class TraefikChart:
    path: str  # in the experiment's folder
    version: str
    app_version: str
    overrides: tuple[str, ...]  # Helm arguments that the loaded image calls for


@pytest.fixture
def _experiment(request: pytest.FixtureRequest) -> Experiment:
    return experiment_of(request.node)


@pytest.fixture
def _bench(_experiment: Experiment, request: pytest.FixtureRequest) -> Bench:
    return bench_of(request.node)


@pytest.fixture
def _cluster(_experiment: Experiment, _bench: Bench) -> Iterator[Cluster]:
    claim = _experiment.claim
    require(_experiment, "api")
    assert _bench.cluster
    with turn(_bench.cluster.folder, alone=claim.alone, exclusive=claim.exclusive):
        yield _bench.cluster


@pytest.fixture
def api(
    _experiment: Experiment, _bench: Bench, _cluster: Cluster, pytestconfig: pytest.Config
) -> Iterator[Api]:
    """Reads objects in the experiment's own namespace, without adding to the transcript."""
    if _CONNECTION not in pytestconfig.stash:
        pytestconfig.stash[_CONNECTION] = Api(_cluster.kubeconfig, handoff_of(pytestconfig).folder)
    claim = _experiment.claim
    name = namespaces.unique_name(claim.id.partition("/")[2])
    connection = pytestconfig.stash[_CONNECTION].within(name)
    since = namespaces.create(connection, name)
    _experiment.api, _experiment.result.namespace = connection, name
    _experiment.evidence.equivalent(f"kubectl create namespace {name}")
    _experiment.evidence.equivalent(f"kubectl config set-context --current --namespace={name}")
    try:
        yield connection
    finally:
        # What an exclusive claim leaves would break the next one that gives the same name.
        keep = choices(pytestconfig).settings.keep_cluster and not claim.exclusive
        if not (keep and _experiment.went_wrong):
            leaked = leaks.remove(connection, name, since, _experiment.evidence)
            only_empty = _bench.keeps_namespaces and not claim.exclusive
            namespaces.sweep(connection, name, only_empty=only_empty)
            if leaked:
                raise KindlabError(
                    f"{claim.id} left {', '.join(leaked)} behind, for other experiments to see.",
                    "Put the `namespace` fixture's value in the name, or delete it at the end.",
                )


@pytest.fixture
def namespace(api: Api) -> str:
    """The experiment's namespace. Cluster-scoped objects whose name contains it go with it."""
    assert api.namespace
    return api.namespace


@pytest.fixture
def shell(
    _experiment: Experiment, _bench: Bench, request: pytest.FixtureRequest
) -> Iterator[Shell]:
    """Runs pipelines and writes files, in a private copy of manifests/LAB/."""
    claim, evidence = _experiment.claim, _experiment.evidence
    root = handoff_of(request.config).folder / claim.id
    files = request.path.parents[2] / "manifests" / request.path.parent.name
    if files.is_dir():
        shutil.copytree(files, root / "work", copy_function=shutil.copyfile)
        for folder in [root / "work", *root.glob("work/**/")]:
            folder.chmod(0o755)  # an installed package's folders may be read-only
        evidence.equivalent(f'cd "$(mktemp -d)" && cp -R {shlex.quote(f"{files}/.")} .')
    if "api" in claim.all_needs:
        name = request.getfixturevalue("namespace")
        kubeconfig = request.getfixturevalue("_cluster").kubeconfig
        yield Shell.private(root, _bench.tools, evidence, kubeconfig, name)
    else:
        yield Shell.private(root, _bench.tools, evidence)
    shutil.rmtree(root, ignore_errors=True)


@pytest.fixture
def helm(shell: Shell) -> Helm:
    """Helm. It reaches the cluster only if the claim needs one."""
    return Helm(shell)


@pytest.fixture
def kubectl(shell: Shell, namespace: str) -> Kubectl:
    """kubectl, in the experiment's namespace."""
    return Kubectl(shell, namespace)


@pytest.fixture
def wait(api: Api, evidence: Evidence) -> Wait:
    """Waits for a condition under a deadline, or holds one for a time."""
    return Wait(api, evidence)


@pytest.fixture
def internet(_experiment: Experiment) -> Internet:
    """Downloads from other people's hosts, and outlasts a network that misbehaves."""
    require(_experiment, "internet")
    return Internet(_experiment.evidence)


@pytest.fixture
def evidence(_experiment: Experiment) -> Evidence:
    """Adds notes and unasserted figures to the report."""
    return _experiment.evidence


@pytest.fixture
def control(_experiment: Experiment) -> bool:
    """True under --controls, when the experiment must change its premise."""
    return _experiment.result.control is not None


@pytest.fixture
def versions(_bench: Bench) -> dict[str, Version]:
    """The versions in use: `versions["helm"].major`."""
    tools = ("helm", "kubectl", "kubernetes")
    return {tool: Version(_bench.versions[tool]) for tool in tools if tool in _bench.versions}


@pytest.fixture
def pace(pytestconfig: pytest.Config) -> Callable[..., int]:
    """Picks a figure by --pace: `pace(lesson=30, fast=8)`."""

    def pick(*, lesson: int, fast: int) -> int:
        return lesson if choices(pytestconfig).settings.pace == "lesson" else fast

    return pick


@pytest.fixture
def traefik_chart(_experiment: Experiment, _bench: Bench, shell: Shell) -> TraefikChart:
    """The Traefik chart's archive, in the experiment's folder."""
    require(_experiment, "chart")
    chart = _bench.chart
    assert chart
    path, tag = f"traefik-{chart.version}.tgz", _bench.traefik_image_tag
    shutil.copyfile(chart.archive, shell.folder / path)
    shell.evidence.equivalent(shlex.join(["cp", str(chart.archive), path]))
    overrides = ("--set", f"image.tag={tag}") if tag else ()
    return TraefikChart(path, chart.version, chart.app_version, overrides)


def require(experiment: Experiment, need: str) -> None:
    if need not in experiment.claim.all_needs:
        raise UsageError(
            f"{experiment.claim.id} uses a fixture that needs {need!r}.",
            "Add that to the claim's needs.",
        )
