"""Finds kindlab's clusters in every engine that works, and removes those that nobody wants."""

from dataclasses import dataclass, field

from kindlab.cluster.lifecycle import Clusters
from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.host import engine
from kindlab.supply.supplier import Supplier

_NODE_IMAGES = "localhost/kindlab/node:"


@dataclass
class Outcome:
    removed: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)


def delete_named(supplier: Supplier, name: str) -> bool:
    engines = _all_clusters(supplier)
    for clusters in engines:
        if name in clusters.names():
            if clusters.delete_unless_in_use(name, even_if_kept=True) == "in use":
                raise UsageError(f"A run is using the cluster {name}.", "Stop that run instead.")
            return True
    for clusters in engines:
        clusters.refuse_if_foreign(name)
    return False


def clean(supplier: Supplier, everything: bool) -> Outcome:
    outcome = Outcome()
    for clusters in _all_clusters(supplier):
        for name in sorted(clusters.names()):
            fate = clusters.delete_unless_in_use(name, even_if_kept=everything)
            if fate == "deleted":
                outcome.removed.append(f"the cluster {name}")
            else:
                outcome.left.append(f"the cluster {name}, which is {fate}")
        if everything and not outcome.left:
            outcome.removed += _remove_node_images(clusters.engine)
    outcome.removed += [f"the folder {folder}" for folder in supplier.cache.sweep()]
    return outcome


def _all_clusters(supplier: Supplier) -> list[Clusters]:
    found = engine.survey(supplier.settings).values()
    working = [Clusters(each, supplier) for each in found if isinstance(each, engine.Engine)]
    if not working and any(supplier.cache.root.glob("clusters/*")):
        raise EnvironmentFailure("No container engine works.", "\n".join(map(str, found)))
    return working


def _remove_node_images(found: engine.Engine) -> list[str]:
    ours = [image for image in found.images() if image.startswith(_NODE_IMAGES)]
    return [f"the image {image}" for image in ours if found("rmi", image, check=False).status == 0]
