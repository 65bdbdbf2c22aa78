"""Runs the claims again and again, shuffled and under load, and fails if any verdict differs."""

import argparse
import json
import random
import sys
import tempfile
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

from benchmarks.program import run_as_program
from benchmarks.stopwatch import kindlab
from kindlab.errors import EnvironmentFailure
from kindlab.host.process import Process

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
    reports = options.reports or Path(tempfile.mkdtemp(prefix="kindlab-soak-"))
    print(f"Reports: {reports}", flush=True)
    verdicts, failed = {}, []
    for index in range(options.runs):
        seed, is_busy = options.seed + index, index < options.busy
        report = reports / f"seed-{seed}" / "report.json"
        report.unlink(missing_ok=True)
        with Process(_HOG) if is_busy else nullcontext():
            arguments = (*for_kindlab, f"--shuffle={seed}", f"--report={report.parent}")
            ran = kindlab("run", *arguments, check=False)
        if not report.exists():
            raise EnvironmentFailure(ran.describe())
        verdicts[seed] = {c["id"]: c["verdict"] for c in json.loads(report.read_text())["claims"]}
        failed += [f"Seed {seed} exited with status {ran.status}."] if ran.status else []
        counts = ", ".join(f"{n} {v}" for v, n in sorted(Counter(verdicts[seed].values()).items()))
        print(f"seed {seed}{', busy' * is_busy}: {counts} in {ran.seconds:.0f} s", flush=True)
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
