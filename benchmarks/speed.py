"""Runs the workloads, and prints their medians as a Markdown table."""

import argparse
import statistics
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from benchmarks import workloads
from benchmarks.program import run_as_program
from benchmarks.stopwatch import peak_memory
from kindlab.report.markdown import table

# How often each runs. Those that leave a cluster running come last, to slow no other.
_REPEATS = {
    "bare": 3,
    "headline": 3,
    "baseline": 1,
    "everything": 1,
    "client_only": 3,
    "course": 1,
    "plan": 3,
    "pages": 1,
    "many_pages": 1,
    "empty_cache": 1,
    "one_claim": 5,
    "one_page": 3,
    "check": 5,
    "drift": 1,
}
_ONLY_WHEN_NAMED = {"many_pages"}  # it takes longer than all the others together
# At most, and the aim, in B.
_TARGETS = {
    workloads.HEADLINE: (2, 1.6),
    workloads.EVERYTHING: (12, 8),
    workloads.ONE_CLAIM: (0.15, 0.1),
    workloads.ONE_PAGE: (1, 0.5),
    workloads.PAGES.format(40): (20, 10),
    workloads.PLAN: (0.5, 0.2),
    workloads.CLIENT_ONLY: (1, 0.5),
    workloads.CHECK: (0.07, 0.07),
}


def main() -> int:
    parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
    usual = [part for part in _REPEATS if part not in _ONLY_WHEN_NAMED]
    choices = f"default: {', '.join(usual)}; only when named: {', '.join(_ONLY_WHEN_NAMED)}"
    parser.add_argument("parts", nargs="*", default=usual, help=choices)
    asked = parser.parse_args().parts
    if unknown := set(asked) - set(_REPEATS):
        parser.error(f"no part is called {', '.join(unknown)}; choose from {', '.join(_REPEATS)}")
    parts = [part for part in _REPEATS if part in {"bare", *asked}]
    seconds, megabytes = _measure(parts)
    bare = statistics.median(seconds[workloads.BARE])
    rows = [_row(name, timings, bare, megabytes[name]) for name, timings in seconds.items()]
    print(table(["Work", "Seconds", "Range", "In B", "At most", "Aim", "Peak MB"], rows))
    return 0


def _measure(parts: list[str]) -> tuple[dict[str, list[float]], dict[str, list[float]]]:
    seconds, megabytes = defaultdict(list), defaultdict[str, list[float]](list)
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="kindlab-benchmark-"))
        work = workloads.Workloads(Path(folder), cleanup)
        print("Warming the cache ...", file=sys.stderr)
        work.warm_up()
        peaks = cleanup.enter_context(peak_memory())
        for part in [each for each in parts for _ in range(_REPEATS[each])]:
            for name, taken in getattr(work, part)():
                print(f"{name}: {taken:.2f} s", file=sys.stderr)
                seconds[name].append(taken)
                megabytes[name] += peaks
                peaks.clear()
    return seconds, megabytes


def _row(name: str, timings: list[float], bare: float, megabytes: list[float]) -> list[str]:
    median = statistics.median(timings)
    spread = f"{min(timings):.3g} to {max(timings):.3g}" if len(timings) > 1 else ""
    targets = [f"{target:g}" for target in _TARGETS[name]] if name in _TARGETS else ["", ""]
    peak = f"{max(megabytes):.0f}" if megabytes else ""
    return [name, f"{median:.3g}", spread, f"{median / bare:.2f}", *targets, peak]


if __name__ == "__main__":
    run_as_program(main)
