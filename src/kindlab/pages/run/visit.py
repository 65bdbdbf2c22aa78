"""One sitting at the cluster: a terminal for a sequence of pages, and the clean-up after it."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime

from kindlab.cluster import leftovers, namespaces, node_changes
from kindlab.cluster.snapshot import Snapshot
from kindlab.drive.api import Api
from kindlab.host import locks, signals
from kindlab.pages.match.matcher import Matcher
from kindlab.pages.match.volatile import Context
from kindlab.pages.plan.model import Page
from kindlab.pages.run import belongings, publisher
from kindlab.pages.run.charts import Charts
from kindlab.pages.run.container import Host
from kindlab.pages.run.containers import Containers
from kindlab.pages.run.filling import Filler
from kindlab.pages.run.lacks import Lacks
from kindlab.pages.run.pacing import Pacer
from kindlab.pages.run.terminal import Terminal
from kindlab.pages.run.typist import Session

_STILL_MAKING_SECONDS = 5  # after a command was typed, should the run be killed
_OF_EVERY_CLUSTER = {"default", "kubernetes", *namespaces.IN_EVERY_ONE.values()}


@contextmanager
def session_for(
    last: Page, host: Host, api: Api, lacks: Lacks, charts: Charts, containers: Containers
) -> Iterator[Session]:
    """The caller must have the cluster to itself."""
    cluster, nodes = host.cluster, sorted(host.cluster.nodes, key=len, reverse=True)
    files = "\n".join(text for page in last.sequence for text in page.texts)
    typed = "\n".join([files, *(step.command for page in last.sequence for step in page.steps)])
    leftovers.remove(cluster, api)
    # A need that another run installed meanwhile would be taken for the page's doing.
    with (
        locks.held(cluster.folder / "addons.lock", f"add-ons of the cluster {cluster.name}"),
        leftovers.noted(cluster, namespaces.unique_name("page")) as note,
    ):
        containers.start_one(host, api)
        node_changes.clear_away_pods(api)
        marks, serving = node_changes.marks(api), node_changes.serving(api)
        before = Snapshot.of(api)
        strangers = _strangers(before)
        taken = strangers.intersection(re.findall(r"[\w.-]+", typed))

        def note_step() -> None:
            until = datetime.fromtimestamp(time.time() + _STILL_MAKING_SECONDS, UTC)
            note.tell(until=until.strftime("%Y-%m-%dT%H:%M:%SZ"))

        note_step()
        note.tell(nodes=marks, before=list(before.things))
        try:
            with containers.sealed(host, api) as dialogue:
                files_and_keys = belongings.archive(last, host)
                terminal = Terminal(dialogue, files_and_keys, belongings.folder_of(last))
                if host.publisher.hosts:
                    terminal.set_up(publisher.START)
                pacer = Pacer(api, before.things)
                filler = Filler(pacer, nodes, list(host.allowed), files)
                matcher = Matcher(Context(nodes=tuple(nodes), typed=typed), strangers - taken)
                lacks = replace(lacks, taken=taken)
                yield Session(terminal, pacer, filler, matcher, lacks, charts, note_step)
        finally:
            with signals.deferred():
                node_changes.restore(api, marks)
                before.restore(api)
                note.path.unlink()
        node_changes.await_serving(api, serving)


def _strangers(before: Snapshot) -> set[str]:
    """What a kept cluster has in `default`, and the namespaces of others."""
    names = {
        name
        for kind, namespace, name in (thing.key for thing in before.things.values())
        if namespace == "default" or (kind == "namespaces" and not name.startswith("kube-"))
    }
    return names - _OF_EVERY_CLUSTER
