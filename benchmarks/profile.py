"""Runs `kindlab run` on a new cluster, and prints the CPU time of each program, in the node too.

It samples the whole machine with Linux's perf, which also sees programs that end within moments.
So it needs root, and a machine on which nothing else runs. Any argument goes to `kindlab run`.
"""

import argparse
import json
import re
import secrets
import shutil
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.program import run_as_program
from benchmarks.stopwatch import KINDLAB, run
from kindlab.cluster.records import Cluster
from kindlab.drive.api import Api
from kindlab.errors import EnvironmentFailure, KindlabError
from kindlab.report.markdown import table
from kindlab.settings import Settings

_SAMPLES_A_SECOND = 49
_READING_SECONDS = 15  # a reading is work for the API server too
_ROWS = 25
_IN_A_CONTAINER = re.compile(r"(libpod|docker)[-/][0-9a-f]{64}")
_REQUESTS = re.compile(r"^apiserver_request_total\{(.*)\} (\S+)$", re.MULTILINE)


def main() -> int:
    _, asked = argparse.ArgumentParser("scripts/profile", description=__doc__).parse_known_args()
    if not shutil.which("perf"):
        raise EnvironmentFailure("This needs perf.", "On Debian, install linux-perf.")
    name = f"kindlab-profile-{secrets.token_hex(3)}"
    cluster = Cluster.within(Settings.load().cache, name)
    with tempfile.TemporaryDirectory(prefix="kindlab-profile-") as folder:
        samples = Path(folder, "samples")
        perf = ("perf", "record", "--all-cpus", "--all-cgroups", "--event=cpu-clock")
        options = ("--no-buildid", f"--freq={_SAMPLES_A_SECOND}", f"--output={samples}")
        work = (*KINDLAB, "run", *asked, f"--cluster-name={name}", f"--report={folder}")
        with _readings(cluster, Path(folder)) as metrics:
            seconds = run([*perf, *options, "--", *work]).seconds
        report = json.loads(Path(folder, "report.json").read_text())
        fields = ("--sort=cgroup,comm", "--show-nr-samples", "--field-separator=|", "--quiet")
        listing = run(["perf", "report", "--stdio", f"--input={samples}", *fields]).stdout
    spent = samples_by_program(listing)
    rows = [[*who, f"{count / _SAMPLES_A_SECOND:.1f}"] for who, count in spent.most_common(_ROWS)]
    print(table(["Where", "Program", "CPU seconds"], rows))
    busy = (spent.total() - spent["host", "idle"]) / _SAMPLES_A_SECOND
    steps = (step for claim in report["claims"] for step in claim["transcript"])
    commands = sum(bool(step.get("seconds")) for step in steps if "command" in step)
    print(f"\nThe run took {seconds:.0f} s and {busy:.0f} CPU seconds, with {commands} commands.")
    for last in metrics[-1:]:
        pods = requests(last, 'code="201"', 'subresource="binding"')
        print(f"By the last reading, there had been {pods} pods and {requests(last)} API requests.")
    return 0


def samples_by_program(perf_report: str) -> Counter[tuple[str, str]]:
    spent: Counter[tuple[str, str]] = Counter()
    for line in filter(str.strip, perf_report.splitlines()):
        _, samples, cgroup, thread = map(str.strip, line.split("|", 3))
        where = "node" if _IN_A_CONTAINER.search(cgroup) else "host"
        program = re.split("[:/]", thread)[0]  # as in runc:[2:INIT] and kworker/0:1
        spent[where, "idle" if program == "swapper" else program] += int(samples)
    return spent


def requests(metrics: str, *labels: str) -> int:
    counts = _REQUESTS.findall(metrics)
    return round(sum(float(count) for its, count in counts if all(x in its for x in labels)))


@contextmanager
def _readings(cluster: Cluster, scratch: Path) -> Iterator[list[str]]:
    """The API server's metrics, read again and again, since they go with the cluster."""
    latest: list[str] = []
    done = threading.Event()

    def read() -> None:
        while not done.wait(_READING_SECONDS):
            with suppress(KindlabError):  # the cluster is not there yet, or has gone
                api = Api(cluster.kubeconfig, scratch)
                latest[:] = [api.request("GET", "/metrics", accept="text/plain").decode()]

    threading.Thread(target=read, daemon=True).start()
    try:
        yield latest
    finally:
        done.set()


if __name__ == "__main__":
    run_as_program(main)
