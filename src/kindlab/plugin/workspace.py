"""An experiment's own namespace and folder: made for it, and removed or kept after it."""

import shlex
import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from kindlab.claims import ids
from kindlab.cluster import discovery, leaks, leftovers, namespaces, strays
from kindlab.cluster.cleaning import FAILED_WORK
from kindlab.cluster.discovery import Found
from kindlab.cluster.records import Cluster
from kindlab.cluster.traces import Traces
from kindlab.drive.api import Api
from kindlab.drive.evidence import Evidence
from kindlab.drive.helm import Helm
from kindlab.drive.shell import Shell
from kindlab.errors import KindlabError
from kindlab.plugin.experiment import experiment_of, manifests_of
from kindlab.plugin.node_guard import guard_nodes
from kindlab.plugin.options import run_options
from kindlab.plugin.session import channel_of, prepared_of
from kindlab.text.plain import some_of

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
        note.tell(root=_root(item))
        restore_nodes = guard_nodes(item, api, cluster, note)
        experiment.since = namespaces.create(api, name)
        experiment.api, experiment.result.namespace = api, name
        experiment.evidence.equivalent(f"kubectl create namespace {name}")
        experiment.evidence.equivalent(_IN_A_COPY + name)
        try:
            yield api
        finally:
            note.tell(root=None)
            try:
                restore_nodes()
                leaked = _tidy_up(item, api, cluster)
            finally:
                shutil.rmtree(_root(item), ignore_errors=True)
            note.path.unlink()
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
            experiment.result.folder = str(shutil.copytree(work, kept, symlinks=True))
        if not experiment.api:  # whose clean-up still reads these files
            shutil.rmtree(_root(item), ignore_errors=True)


def traces_of(item: pytest.Item) -> Traces:
    return Traces(experiment_of(item).evidence.footprint.typed, _root(item))


def _tidy_up(item: pytest.Item, api: Api, cluster: Cluster) -> list[str]:
    """Returns what had leaked."""
    experiment, own = experiment_of(item), str(api.namespace)
    footprint = experiment.evidence.footprint

    def uninstall(release: str, namespace: str) -> None:
        Helm(_shell(item, Evidence()))("uninstall", release, "-n", namespace, check=False)

    def remove_strays(among: Iterable[Found]) -> None:
        if removed := strays.remove(api, cluster, among, experiment.since, traces):
            experiment.evidence.note(f"kindlab removed what it left behind: {some_of(removed)}")

    objects, traces = discovery.cluster_objects(api), traces_of(item)
    # What an exclusive claim leaves would break the next one that gives the same name.
    is_kept = _is_kept(item) and not experiment.claim.exclusive
    # These go first, and always: they may refuse every later step, and every later claim.
    refusing = [found for found in objects if found.can_refuse_others]
    namespaces.sweep(api, own, among=refusing)
    told = [] if is_kept else footprint.objects  # these are leaks, of which the claim is told
    remove_strays(f for f in refusing if (f.kind.partition("s.")[0], f.name) not in told)
    if is_kept:
        return []
    leaked = leaks.remove(api, experiment.since, footprint, uninstall)
    remove_strays(found for found in objects if not found.can_refuse_others)
    only_empty = prepared_of(item).keeps_namespaces and not experiment.claim.exclusive
    namespaces.sweep(api, own, only_empty=only_empty, among=objects)
    released = [
        found for found in objects if namespaces.belongs(found, own) and own not in found.name
    ]
    discovery.await_gone(api, [found for found in released if found.kind == discovery.CRDS])
    return leaked


def _shell(item: pytest.Item, evidence: Evidence) -> Shell:
    prepared, namespace = prepared_of(item), experiment_of(item).result.namespace
    kubeconfig = prepared.cluster.kubeconfig if prepared.cluster and namespace else None
    return Shell.private(_root(item), prepared.tools, evidence, kubeconfig, namespace or "default")


def _root(item: pytest.Item) -> Path:
    return channel_of(item.config).folder / "experiments" / experiment_of(item).claim.id


def _is_kept(item: pytest.Item) -> bool:
    return run_options(item.config).settings.keep_cluster and experiment_of(item).went_wrong
