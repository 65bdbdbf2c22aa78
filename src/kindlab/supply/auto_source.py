"""Which source `--sources auto` takes."""

from kindlab.errors import EnvironmentFailure
from kindlab.host import progress
from kindlab.supply.assembly import debian
from kindlab.supply.assembly.source import Packages, runs_here
from kindlab.supply.cache import Cache
from kindlab.supply.download import Downloads
from kindlab.supply.pins import NodePin, Pins
from kindlab.supply.upstream import Upstream

_PREFETCHED = "prefetched-source"


def choose(downloads: Downloads, pins: Pins, node: NodePin) -> str:
    cached = _source_in(downloads.cache)
    if downloads.settings.offline:
        name, why = cached or "upstream", "offline"
    elif Upstream(downloads).answers(pins.tools[node.kind], node):
        name, why = "upstream", "it answers"
    elif cached:
        name, why = cached, "upstream does not answer, and the cache holds this source"
    elif runs_here() and debian.can_bootstrap():
        name, why = "packages", "upstream does not answer"
    else:
        raise EnvironmentFailure(
            "kind's releases or the container registry do not answer, and --sources packages "
            "needs Debian or Ubuntu on x86-64.",
            "Check the network and proxy, or use --registry-mirror and --mirror.",
        )
    progress.say(f"Sources: {name} ({why})")
    return name


def remember(source: str, cache: Cache) -> None:
    """Tells a later `--sources auto` without a network which files the cache holds."""
    cache.write(_PREFETCHED, source)


def _source_in(cache: Cache) -> str | None:
    """The one that was prefetched, else the one with which a run got as far as the images."""
    if (prefetched := cache.read(_PREFETCHED)) in {Upstream.name, Packages.name}:
        return prefetched
    if any(cache.root.glob("debian/*")):
        return Packages.name
    if any(cache.root.glob("images/*")):
        return Upstream.name
    return Packages.name if any(cache.root.glob("conda/*")) else None
