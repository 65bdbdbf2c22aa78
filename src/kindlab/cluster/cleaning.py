"""Finds kindlab's clusters in every engine that works, and removes those that nobody wants."""

import shutil
from dataclasses import dataclass, field

from kindlab.cluster import leftovers, terminal_image
from kindlab.cluster.lifecycle import Clusters, State
from kindlab.drive.api import Api
from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.host import engine
from kindlab.supply.supplier import Supplier

FAILED_WORK = "failed"  # in the cache: the folders of experiments that failed under --keep-cluster
_IMAGES = ("localhost/kindlab/node:", *terminal_image.IMAGES)


@dataclass
class Outcome:
    removed: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)


def delete_named(supplier: Supplier, name: str) -> bool:
    engines = _all_clusters(supplier)
    for clusters in engines:
        if name in clusters.names():
            clusters.refuse_if_foreign(name)
            if clusters.delete_if(name, "kept", "abandoned") == "in use":
                raise UsageError(f"A run is using the cluster {name}.", "Stop that run first.")
            return True
    for clusters in engines:
        clusters.refuse_if_foreign(name)
    home = engines[0].named(name).kept_in if engines else None
    if home and home not in [clusters.engine.name for clusters in engines]:
        raise EnvironmentFailure(
            f"The cluster {name} is kept in {home}, which is stopped or left out by --engine.",
            f"Start it, and use --engine {home}.",
        )
    return False


def clean(supplier: Supplier, everything: bool) -> Outcome:
    outcome = Outcome()
    unwanted: list[State] = ["abandoned", "kept"] if everything else ["abandoned"]
    for clusters in _all_clusters(supplier):
        for name in sorted(clusters.names()):
            if (state := clusters.delete_if(name, *unwanted)) not in unwanted:
                outcome.left.append(f"the cluster {name}, which is {state}")
                outcome.removed += _remove_leftovers(clusters, name)
            elif state == "kept":
                outcome.removed.append(f"the cluster {name}")
            else:
                outcome.removed.append(f"what was left of kindlab's cluster {name}")
        if everything and not outcome.left:
            outcome.removed += _remove_images(clusters.engine)
    outcome.removed += [f"the folder {folder}" for folder in supplier.cache.sweep()]
    if everything and (failed := supplier.cache.root / FAILED_WORK).exists():
        shutil.rmtree(failed)
        outcome.removed.append(f"the folder {failed}")
    return outcome


def _remove_leftovers(clusters: Clusters, name: str) -> list[str]:
    cluster = clusters.named(name)
    if not leftovers.found_in(cluster) or clusters.ailment(name):
        return []
    removed = leftovers.remove(cluster, Api(cluster.kubeconfig, cluster.folder))
    return [f"the namespace {each} of {name}, with what belongs to it" for each in removed]


def _all_clusters(supplier: Supplier) -> list[Clusters]:
    found = list(engine.survey(supplier.settings))
    working = [Clusters(each, supplier) for each in found if isinstance(each, engine.Engine)]
    if not working and any(supplier.cache.root.glob("clusters/*")):
        raise EnvironmentFailure("No container engine works.", "\n".join(map(str, found)))
    return working


def _remove_images(found: engine.Engine) -> list[str]:
    # Backwards, since the terminal's image with its tools rests on the one without.
    ours = [image for start in _IMAGES[::-1] for image in found.images() if image.startswith(start)]
    return [f"the image {image}" for image in ours if found.untag(image)]
