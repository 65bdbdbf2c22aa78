"""Runs the claims again and again, shuffled and under load, and fails if any verdict differs."""

import argparse
import random
import sys
import tempfile
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from benchmarks.program import run_as_program
from kindlab.cli.run import request_from
from kindlab.host.process import Process
from kindlab.runs.apart import run_apart

_HOG = (sys.executable, "-c", "while True: pass")


def main() -> int:
    parser = argparse.ArgumentParser(
        "scripts/soak", description=__doc__, epilog="Other arguments go to `kindlab run`."
    )
    parser.add_argument("--runs", type=int, default=10, metavar="N", help="default: 10")
    parser.add_argument(
        "--busy", type=int, default=3, metavar="N", help="how many lose a core; default: 3"
    )
    parser.add_argument("--seed", type=int, default=random.randrange(10_000), help="of the first")
    parser.add_argument("--reports", type=Path, metavar="DIR", help="default: a temporary folder")
    options, for_kindlab = parser.parse_known_args()
    request = request_from(for_kindlab)
    reports = options.reports or Path(tempfile.mkdtemp(prefix="kindlab-soak-"))
    print(f"Reports: {reports}", flush=True)
    verdicts, failed = {}, []
    for index in range(options.runs):
        seed, is_busy = options.seed + index, index < options.busy
        with Process(_HOG) if is_busy else nullcontext():
            report = run_apart(replace(request, shuffle=seed, report=reports / f"seed-{seed}"))
        verdicts[seed] = {result.id: result.verdict for result in report.claims}
        if report.exit_status:
            failed.append(f"Seed {seed} exited with status {report.exit_status}.")
        counts = ", ".join(f"{n} {v}" for v, n in sorted(Counter(verdicts[seed].values()).items()))
        print(f"seed {seed}{', busy' * is_busy}: {counts} in {report.seconds:.0f} s", flush=True)
    findings = [*failed, *differences(verdicts)]
    print("\n".join(findings) or f"No verdict differs across {options.runs} runs.")
    return 1 if findings else 0


def differences(verdicts: dict[int, dict[str, str]]) -> list[str]:
    found = []
    for claim in sorted(set[str]().union(*verdicts.values())):
        by_seed = {seed: of_run.get(claim, "missing") for seed, of_run in verdicts.items()}
        usual = Counter(by_seed.values()).most_common(1)[0][0]
        found += [
            f"{claim} is usually {usual}, but was {verdict} with seed {seed}."
            for seed, verdict in by_seed.items()
            if verdict != usual
        ]
    return found


if __name__ == "__main__":
    run_as_program(main)
