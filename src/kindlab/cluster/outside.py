"""Needs that kindlab can only check, and not supply: hosts on the internet, and programs."""

import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from kindlab.course.schema import is_url
from kindlab.errors import either
from kindlab.host import network
from kindlab.supply import upstream
from kindlab.supply.supplier import Supplier

_PROBE_SECONDS = 5


def known_url(supplier: Supplier) -> str:
    """One that answers if the internet does: a chart repository of the course's, or else kind's."""
    charts = (supplier.pins.charts[name] for name in supplier.course.listed_charts)
    indexes = (chart.index_url for chart in charts if is_url(chart.repository))
    return next(indexes, upstream.checksum_url(supplier.pins.tools["kind"]))


def unreachable(needs: Iterable[str], known_url: str) -> dict[str, str]:
    """For each host among the needs that cannot be used now, why not. `known_url` is any host's."""

    def outage(need: str) -> str:
        if need == "host:*":
            return network.outage(known_url, _PROBE_SECONDS, refusals=network.FILTERED)
        # A host's front page may be missing or forbidden, and the host be well.
        return network.outage(f"https://{need.removeprefix('host:')}/", _PROBE_SECONDS)

    hosts = sorted(need for need in needs if need.startswith("host:"))
    with ThreadPoolExecutor() as pool:
        return {need: why for need, why in zip(hosts, pool.map(outage, hosts), strict=True) if why}


def missing(needs: Iterable[str]) -> dict[str, str]:
    """For each program among the needs that is not on PATH, its name or names."""
    choices = {n: n.partition(":")[2].split("|") for n in needs if n.startswith("program:")}
    return {n: either(each) for n, each in choices.items() if not any(map(shutil.which, each))}
