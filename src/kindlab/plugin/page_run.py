"""The test that every page is.

The first page of a sequence to get its turn runs all that were selected of it, in one terminal, and
leaves the others their accounts. So no page runs twice, whichever worker has it.
"""

import gc
import pickle
import time
from itertools import chain
from pathlib import Path

import pytest

from kindlab.cluster import inventory
from kindlab.cluster.prepared import Prepared
from kindlab.cluster.records import Cluster
from kindlab.course.course import load
from kindlab.drive.api import Api
from kindlab.host import files
from kindlab.pages import account, update
from kindlab.pages.account import Account
from kindlab.pages.plan import addresses
from kindlab.pages.plan.model import Action, Page
from kindlab.pages.run import visit
from kindlab.pages.run.charts import Charts
from kindlab.pages.run.container import Host
from kindlab.pages.run.containers import Containers
from kindlab.pages.run.lacks import Lacks
from kindlab.pages.run.publisher import Publisher
from kindlab.pages.run.runner import Runner
from kindlab.plugin import blame, known
from kindlab.plugin.experiment import experiment_of
from kindlab.plugin.options import run_options
from kindlab.plugin.pages import PAGE
from kindlab.plugin.session import channel_of, prepared_of
from kindlab.supply.cache import fingerprint

_CONTAINERS = pytest.StashKey[Containers]()


def run_page(request: pytest.FixtureRequest) -> None:
    item, options = request.node, run_options(request.config)
    page, experiment = item.stash[PAGE], experiment_of(item)
    if any(step.action == Action.RUN for step in page.steps):
        experiment.began = None
        # While a page runs, no need can be installed.
        channel_of(item.config).await_everything()
        cluster = request.getfixturevalue("_cluster")
        left = _place_of(page, item)
        if left.exists():  # only if the cluster was well meanwhile
            told, experiment.stale_spans = pickle.loads(left.read_bytes()), []
        else:
            told = _run(page, item, cluster)
            gc.collect()  # its snapshots are large, and by now too old to be collected soon
    else:
        told = account.of_unrun(page)
    experiment.evidence, experiment.result.steps = told.evidence, told.steps
    experiment.result.seconds = told.seconds
    says = load(options.settings.course).own.says
    experiment.only_warns = says.output == "warn"
    experiment.result.may_be_blocked = says.blocked == "warn"
    is_to_update = options.update and told.edits
    if is_to_update and not blame.machine_trouble(item, experiment, has_failed=True):
        _update(page, told)
    known.mark(page.id, told.steps, item.config)


def _run(page: Page, item: pytest.Item, cluster: Cluster) -> Account:
    prepared, settings = prepared_of(item), run_options(item.config).settings
    everything = channel_of(item.config).await_everything()
    assert prepared.engine
    later = [
        other.stash[PAGE]
        for other in item.session.items
        if PAGE in other.stash and page in other.stash[PAGE].sequence
        if not everything.obstacle_to(experiment_of(other).claim.all_needs)
    ]
    last = max(later, key=lambda each: len(each.sequence), default=page)
    is_online = prepared.sources == "upstream" and not settings.offline
    allowed = [
        h for h in load(settings.course).own.says.hosts if is_online or addresses.is_private(h)
    ]
    nodes = inventory.nodes(prepared.engine, settings.cache, cluster.name)
    charts = _charts(last, everything, allowed)
    publisher = Publisher((charts.pins[name], chart) for name, chart in charts.found.items())
    host = Host(prepared.engine, prepared.terminal_image, cluster, nodes, allowed, publisher)
    missing = {*prepared.missing_images, *last.missing_images}
    has_policies = any(
        "kind: NetworkPolicy" in text for each in last.sequence for text in each.texts
    )
    ignores_policies = has_policies and any(node.is_assembled for node in nodes)
    lacks = Lacks(everything.lacking_images, everything.aliases, missing, ignores_policies)
    experiment, accounts = experiment_of(item), {}
    api = Api(cluster.kubeconfig, channel_of(item.config).folder)
    with visit.session_for(last, host, api, lacks, charts, _containers(item)) as session:
        began, spans = time.monotonic(), []
        for each in last.sequence:
            experiment.limit_from_now()
            accounts[each] = account.of(outcomes := Runner(session, each).run(), cluster.nodes)
            spans += [(began, outcome.judged) for outcome in outcomes if outcome.is_stale]
    experiment.stale_spans = spans
    if len(later) > 1 and not blame.machine_trouble(item, experiment, has_failed=True):
        for each, told in accounts.items():
            files.replace(_place_of(each, item), pickle.dumps(told))
    return accounts[page]


def _containers(item: pytest.Item) -> Containers:
    if _CONTAINERS not in (stash := item.config.stash):
        stash[_CONTAINERS] = Containers()
        item.config.add_cleanup(stash[_CONTAINERS].close)
    following = item.session.items[item.session.items.index(item) + 1 :]
    stash[_CONTAINERS].expects_another_page = any(
        PAGE in other.stash and item.stash[PAGE] not in other.stash[PAGE].sequence
        for other in following
    )
    return stash[_CONTAINERS]


def _charts(page: Page, prepared: Prepared, allowed: list[str]) -> Charts:
    """A publisher that the page may reach answers for itself."""
    pins = {
        name: pin
        for name, pin in page.charts.items()
        if {"*", *map(addresses.host_of, [*pin.repositories, pin.url])}.isdisjoint(allowed)
    }
    found = {name: chart for name, chart in prepared.charts.items() if name in pins}
    return Charts(pins, found, prepared.lacking_charts)


def _place_of(page: Page, item: pytest.Item) -> Path:
    return channel_of(item.config).folder / f"page-{fingerprint(page.file.path)}"


def _update(page: Page, told: Account) -> None:
    path = page.file.path.resolve()
    edits = {number: each for number, each in told.edits.items() if update.fit(page.file, each)}
    try:
        if path.read_bytes() != page.file.content:
            told.evidence.warn("The page changed during the run, so it was not updated.")
            return
        files.replace(path, update.applied(page.file, chain(*edits.values())))
    except OSError as error:
        told.evidence.warn(f"The page cannot be updated: {error.strerror}.")
        return
    for number in edits:
        told.steps[number]["updated"] = True
