"""Runs true and false claims while it harms the cluster or the run, and fails if a verdict lies."""

import argparse
import itertools
import json
import os
import random
import secrets
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks import injection
from benchmarks.injection import Fault, Missed, Target
from benchmarks.program import run_as_program
from benchmarks.stopwatch import kindlab, run
from kindlab.errors import EnvironmentFailure
from kindlab.host import engine
from kindlab.host.process import Finished
from kindlab.settings import Settings

_LABS = Path(__file__).parent / "labs"
_CONTENT = ("conda", "tools", "downloads", "images", "debian")
_SHORTEST, _LONGEST = 3, 15  # seconds for which a fault lasts
_EARLIEST = 0.1
_UNJUDGED = "not run"


@dataclass(frozen=True)
class Trial:
    verdicts: dict[str, str]  # by the id of each selected claim
    status: int

    @property
    def unjudged(self) -> list[str]:
        return [c for c, verdict in self.verdicts.items() if verdict not in {"confirmed", "broken"}]

    @property
    def lies(self) -> list[str]:
        found = [
            f"{claim} is {verdict}."
            for claim, verdict in self.verdicts.items()
            if verdict not in {"confirmed" if _is_true(claim) else "broken", "error", _UNJUDGED}
        ]
        allowed = {1} if "broken" in self.verdicts.values() else {3} if self.unjudged else {0, 3}
        return found + ([] if self.status in allowed else [f"The exit status is {self.status}."])


def main() -> int:
    parser = argparse.ArgumentParser("scripts/faults", description=__doc__)
    parser.add_argument("--faults", type=int, default=36, metavar="N", help="default: 36")
    parser.add_argument("--seed", type=int, default=random.randrange(10_000))
    parser.add_argument("--only", default="", metavar="WORDS", help="of a fault's name")
    parser.add_argument("--reports", type=Path, metavar="DIR", help="default: a temporary folder")
    options = parser.parse_args()
    reports = options.reports or Path(tempfile.mkdtemp(prefix="kindlab-faults-"))
    print(f"Seed: {options.seed}. Reports: {reports}", flush=True)
    trials = []
    with _own_cluster() as target:
        faults = {n: f for n, f in injection.possible(target).items() if options.only in n}
        if not faults:
            parser.error(f"no fault's name has {options.only!r}")
        claims, seconds = _rehearse(reports / "no-fault")
        for number, name in enumerate(_drawn(list(faults), options.seed), 1):
            chance = random.Random(f"{options.seed} {number}")
            # One broken claim decides the exit status, so some runs have none that could be.
            chosen = [claim for claim in claims if _is_true(claim) or number % 6]
            moment = chance.uniform(0, 0.8 * seconds * len(chosen) / len(claims))
            lasts = chance.uniform(_SHORTEST, _LONGEST)
            aimed = replace(target, chance=chance)
            while not (
                trial := _try(chosen, reports / str(number), faults[name], aimed, moment, lasts)
            ):
                if moment < _EARLIEST:
                    raise EnvironmentFailure(f"The fault `{name}` never found its victim.")
                moment /= 2
            trials.append(trial)
            told = f"{_counts([trial])}; exit status {trial.status}"
            print(f"{number}. {name} at {moment:.1f} s for {lasts:.0f} s: {told}", flush=True)
            print("".join(f"   WRONG: {lie}\n" for lie in trial.lies), end="", flush=True)
            if len(trials) >= options.faults:
                break
            _recover()
    lies = sum(len(trial.lies) for trial in trials)
    felt = sum(bool(trial.unjudged) for trial in trials)
    print(f"{len(trials)} faults, of which {felt} left a claim unjudged: {_counts(trials)}.")
    print(f"{lies} verdicts or exit statuses were wrong.")
    return 1 if lies else 0


def _drawn(names: list[str], seed: int) -> Iterator[str]:
    """Every fault once, before any comes again."""
    chance = random.Random(seed)
    return itertools.chain.from_iterable(
        chance.sample(names, len(names)) for _ in itertools.count()
    )


def _rehearse(report: Path) -> tuple[list[str], float]:
    """The claims, and how long they take. With no fault, each must get its right verdict."""
    listed = json.loads(kindlab("list", f"--labs={_LABS}", "--json").stdout)
    claims = [claim["id"] for claim in listed["claims"]]
    ran = _run(claims, report, 0)
    if (trial := _read(claims, report, ran.status)).lies or trial.unjudged:
        raise EnvironmentFailure("Even with no fault, a verdict is off.", ran.describe())
    print(f"With no fault: {_counts([trial])} in {ran.seconds:.0f} s", flush=True)
    return claims, ran.seconds


def _try(
    claims: list[str], report: Path, fault: Fault, target: Target, moment: float, lasts: float
) -> Trial | None:
    """None if the run had ended before the fault came."""
    target = replace(target, run_has_ended=threading.Event())

    def harm() -> None:
        if target.run_has_ended.wait(moment):
            raise Missed
        with fault(target):
            target.run_has_ended.wait(lasts)

    order = target.chance.randrange(10_000)
    with ThreadPoolExecutor() as beside:
        harming = beside.submit(harm)
        try:
            ran = _run(claims, report, order)
        finally:
            target.run_has_ended.set()
        try:
            harming.result()
        except Missed:
            return None
    return _read(claims, report, ran.status)


def _run(claims: list[str], report: Path, order: int) -> Finished:
    (report / "report.json").unlink(missing_ok=True)
    options = (f"--labs={_LABS}", f"--report={report}", f"--shuffle={order}", "--jobs=4")
    ran = kindlab("run", *claims, *options, check=False)
    report.mkdir(parents=True, exist_ok=True)
    (report / "output.txt").write_text(ran.stdout + ran.stderr)
    return ran


def _read(claims: list[str], report: Path, status: int) -> Trial:
    file = report / "report.json"
    results = json.loads(file.read_text())["claims"] if file.exists() else []
    judged = {result["id"]: result["verdict"] for result in results}
    return Trial(dict.fromkeys(claims, _UNJUDGED) | judged, status)


def _is_true(claim: str) -> bool:
    return "/true-" in claim


def _counts(trials: list[Trial]) -> str:
    counts = Counter(verdict for trial in trials for verdict in trial.verdicts.values())
    return ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))


def _recover() -> None:
    """As a user would, and then until the next run would meet only its own fault."""
    up = json.loads(kindlab("up", "--json").stdout)
    ready = ("wait", "--for=condition=Ready", "pods", "--all", "-n=kube-system", "--timeout=3m")
    run([Path(up["tools"], "kubectl"), *ready], env={"KUBECONFIG": up["kubeconfig"]})


@contextmanager
def _own_cluster() -> Iterator[Target]:
    """With a cache of its own that borrows the user's downloads, on a disk that can be filled."""
    kindlab("prefetch")
    settings, name = Settings.load(), f"kindlab-faults-{secrets.token_hex(3)}"
    with tempfile.TemporaryDirectory() as folder, _small_disk(Path(folder)) as disk:
        for each in _CONTENT:
            if (settings.cache / each).exists():
                Path(folder, each).symlink_to(settings.cache / each)
        os.environ.update(KINDLAB_CACHE=folder, KINDLAB_CLUSTER_NAME=name)
        try:
            _recover()
            found = engine.find_or_install(settings)
            yield Target(found, f"{name}-control-plane", disk, random.Random(), threading.Event())
        finally:
            kindlab("down")


@contextmanager
def _small_disk(folder: Path) -> Iterator[Path | None]:
    if run(["mount", "-t", "tmpfs", "-o", "size=64m", "small", folder], check=False).status:
        print("This user may not mount a file system, so no disk will be filled.")
        yield None
        return
    try:
        yield folder
    finally:
        run(["umount", "--lazy", folder])


if __name__ == "__main__":
    run_as_program(main)
