"""An experiment's own namespace and folder: made for it, and removed or kept after it."""

import shlex
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from kindlab.claims import ids
from kindlab.cluster import leaks, leftovers, namespaces
from kindlab.cluster.cleaning import FAILED_WORK
from kindlab.cluster.records import Cluster
from kindlab.drive.api import Api
from kindlab.drive.evidence import Evidence
from kindlab.drive.helm import Helm
from kindlab.drive.shell import Shell
from kindlab.errors import KindlabError
from kindlab.plugin.experiment import experiment_of, manifests_of
from kindlab.plugin.options import run_options
from kindlab.plugin.session import channel_of, prepared_of

_CONNECTION = pytest.StashKey[Api]()
# Whoever pastes the transcript keeps their own kubeconfig as it is.
_IN_A_COPY = (
    'copy=$(mktemp) && kubectl config view --flatten --minify >"$copy" && export KUBECONFIG="$copy"'
    " && kubectl config set-context --current --namespace="
)


@contextmanager
def own_namespace(item: pytest.Item, cluster: Cluster) -> Iterator[Api]:
    experiment, stash = experiment_of(item), item.config.stash
    claim = experiment.claim
    if _CONNECTION not in stash:
        stash[_CONNECTION] = Api(cluster.kubeconfig, channel_of(item.config).folder)
    name = namespaces.unique_name(ids.name_of(claim.id))
    api = stash[_CONNECTION].within(name)
    leftovers.remove(cluster, api)
    with leftovers.noted(cluster, name) as note:
        experiment.since = namespaces.create(api, name)
        experiment.api, experiment.result.namespace = api, name
        experiment.evidence.equivalent(f"kubectl create namespace {name}")
        experiment.evidence.equivalent(_IN_A_COPY + name)
        try:
            yield api
        finally:
            # What an exclusive claim leaves would break the next one that gives the same name.
            leaked = [] if _is_kept(item) and not claim.exclusive else _tidy_up(item, api)
            note.unlink()
            if leaked:
                raise KindlabError(
                    f"{claim.id} left {', '.join(leaked)} behind, for other experiments to see.",
                    "Put the `namespace` fixture's value in the name, or delete it at the end.",
                )


@contextmanager
def own_shell(item: pytest.Item) -> Iterator[Shell]:
    experiment, work = experiment_of(item), _root(item) / "work"
    if files := manifests_of(item.path):
        shutil.copytree(files, work, copy_function=shutil.copyfile)
        for folder in [work, *work.glob("**/")]:
            folder.chmod(0o755)  # an installed package's folders may be read-only
        experiment.evidence.equivalent(f'cd "$(mktemp -d)" && cp -R {shlex.quote(f"{files}/.")} .')
    try:
        with closing(_shell(item, experiment.evidence)) as shell:
            yield shell
    finally:
        if _is_kept(item):
            kept = run_options(item.config).settings.cache / FAILED_WORK / experiment.claim.id
            shutil.rmtree(kept, ignore_errors=True)
            kept.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            experiment.result.folder = str(shutil.move(work, kept))
        shutil.rmtree(_root(item), ignore_errors=True)


def _tidy_up(item: pytest.Item, api: Api) -> list[str]:
    """Returns what had leaked."""
    experiment = experiment_of(item)
    footprint = experiment.evidence.footprint

    def uninstall(release: str, namespace: str) -> None:
        Helm(_shell(item, Evidence()))("uninstall", release, "-n", namespace, check=False)

    leaked = leaks.remove(api, experiment.since, footprint, uninstall)
    only_empty = prepared_of(item).keeps_namespaces and not experiment.claim.exclusive
    kinds = leaks.cluster_kinds(api, footprint)
    namespaces.sweep(api, str(api.namespace), only_empty=only_empty, also=kinds)
    return leaked


def _shell(item: pytest.Item, evidence: Evidence) -> Shell:
    prepared, namespace = prepared_of(item), experiment_of(item).result.namespace
    kubeconfig = prepared.cluster.kubeconfig if prepared.cluster and namespace else None
    return Shell.private(_root(item), prepared.tools, evidence, kubeconfig, namespace or "default")


def _root(item: pytest.Item) -> Path:
    return channel_of(item.config).folder / "experiments" / experiment_of(item).claim.id


def _is_kept(item: pytest.Item) -> bool:
    return run_options(item.config).settings.keep_cluster and experiment_of(item).went_wrong
