"""Needs that kindlab can only check, and not supply: hosts on the internet, and programs."""

import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from kindlab.errors import either
from kindlab.host import network
from kindlab.supply.pins import Pins

_PROBE_SECONDS = 5


def unreachable(needs: Iterable[str], pins: Pins) -> dict[str, str]:
    """For each host among the needs that cannot be used now, why not."""

    def outage(need: str) -> str:
        if need == "host:*":
            url = f"{pins.charts['traefik'].repository.rstrip('/')}/index.yaml"
            return network.outage(url, _PROBE_SECONDS, refusals=network.FILTERED)
        # A host's front page may be missing or forbidden, and the host be well.
        return network.outage(f"https://{need.removeprefix('host:')}/", _PROBE_SECONDS)

    hosts = sorted(need for need in needs if need.startswith("host:"))
    with ThreadPoolExecutor() as pool:
        return {need: why for need, why in zip(hosts, pool.map(outage, hosts), strict=True) if why}


def missing(needs: Iterable[str]) -> dict[str, str]:
    """For each program among the needs that is not on PATH, its name or names."""
    choices = {n: n.partition(":")[2].split("|") for n in needs if n.startswith("program:")}
    return {n: either(each) for n, each in choices.items() if not any(map(shutil.which, each))}
