"""Lets an experiment do what it likes with the nodes, and leaves them as it found them."""

from collections.abc import Callable

import pytest

from kindlab.cluster import leftovers, node_changes
from kindlab.cluster.nodes import Nodes
from kindlab.cluster.records import Cluster
from kindlab.drive.api import Api
from kindlab.plugin.experiment import experiment_of
from kindlab.plugin.session import prepared_of


def guard_nodes(
    item: pytest.Item, api: Api, cluster: Cluster, note: leftovers.Note
) -> Callable[[], None]:
    """Returns what puts them back as they are now."""
    experiment, engine = experiment_of(item), prepared_of(item).engine
    assert engine
    footprint, nodes = experiment.evidence.footprint, Nodes(cluster, engine, api)
    marks, serving = node_changes.marks(api), set[str]()
    if cluster.workers:  # an assembled one does not find its way back by itself
        footprint.on_node_start = nodes.rejoin
    if experiment.may_change_nodes:
        note.tell(nodes=marks)
        node_changes.clear_away_pods(api)
        serving = node_changes.serving(api)

    def restore() -> None:
        has_stopped_one = footprint.has_handled_nodes and cluster.workers
        if has_stopped_one:
            nodes.bring_back()
            for _ in range(2):  # one round notices the restart, and the next that it is over
                experiment.faults.up_to_date("workers", "node")
        if has_stopped_one or experiment.may_change_nodes or footprint.has_changed_nodes:
            node_changes.restore(api, marks)
            node_changes.await_serving(api, serving)

    return restore
