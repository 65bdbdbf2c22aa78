"""Asks a conda channel which builds it has of some packages.

rattler does so in a process of its own, which takes the memory for a large index away with it.
"""

import asyncio
import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from kindlab.host import process
from kindlab.host.network import Transient

Builds = dict[str, dict[str, str]]  # "FILE SHA256" of the last build, by package and by version

_TIME_LIMIT = 600
_CHANNEL = "KINDLAB_CONDA_CHANNEL"  # not an argument, since it may hold a password


def builds(names: Iterable[str], channel: str, cache: Path) -> Builds:
    env = {**os.environ, _CHANNEL: channel}
    if authorities := env.get("REQUESTS_CA_BUNDLE"):
        env["SSL_CERT_FILE"] = authorities
    command = [sys.executable, "-P", "-m", __name__, str(cache), *names]
    asked = process.run(command, env=env, timeout=_TIME_LIMIT, check=False)
    if asked.status != 0:
        raise Transient(
            "The conda channel does not give its list of packages.",
            "Check the network, any proxy, and --conda-channel.",
        )
    found: Builds = json.loads(asked.stdout)
    return found


async def _query(channel: str, cache: Path, names: list[str]) -> Builds:
    import rattler
    from rattler.networking import Client, RetryMiddleware

    index = rattler.Gateway(cache, client=Client([RetryMiddleware()], timeout=_TIME_LIMIT))
    answers = await index.query([rattler.Channel(channel)], ["linux-64"], names, recursive=False)
    records = [record for answer in answers for record in answer]
    found: Builds = {name: {} for name in names}
    for record in sorted(records, key=lambda record: (record.build_number, record.file_name)):
        if record.sha256:
            build = f"{record.file_name} {record.sha256.hex()}"
            found[record.name.normalized][str(record.version)] = build
    return found


if __name__ == "__main__":
    answer = asyncio.run(_query(os.environ[_CHANNEL], Path(sys.argv[1]), sys.argv[2:]))
    print(json.dumps(answer), flush=True)
    os._exit(0)  # rattler's threads can crash an interpreter that is shutting down
