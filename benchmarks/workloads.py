"""What the benchmark times. Each yields a row's name and one timing of it, in seconds."""

import json
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from benchmarks.pages import write_pages
from benchmarks.stopwatch import kindlab, run
from kindlab.claims import ids
from kindlab.claims.verdict import Status, Verdict
from kindlab.errors import EnvironmentFailure, Unavailable
from kindlab.host import engine, process
from kindlab.report import files
from kindlab.settings import Settings
from kindlab.supply.images import pinned_for
from kindlab.supply.supplier import Supplier

Timings = Iterator[tuple[str, float]]
BARE = "B: a bare `kind create cluster`"
HEADLINE = "the headline experiments"
BASELINE = "the same on stock pytest-kind"
EVERYTHING = "all claims"
ONE_CLAIM = "one Helm claim on a running cluster"
ONE_PAGE = "a page of ten commands and three pods on a running cluster"
PAGES = "{} such pages, with the cluster"
PLAN = "`plan` of 500 pages"
CLIENT_ONLY = "all claims that need only the Helm client"
CHECK = "`check` of one lab"

_ROOT = Path(__file__).parents[1]
_HEADLINE_CLAIMS = (
    "helm-drift/status-after-deleted-service",
    "helm-drift/statefulset-pvc-orphaned",
    "helm-drift/reinstall-finds-old-data",
    "rollouts/stuck-rollout-keeps-serving",
    "rollouts/progress-deadline",
)
_ON_A_CLUSTER = """
@claim("A ConfigMap keeps {n}.", needs=["api"])
def test_claim_{n}(kubectl):
    kubectl("create configmap kept --from-literal=n={n}")
    assert kubectl.get("configmap kept").data.n == "{n}"
"""
_WITHOUT_ONE = """
@claim("A chart can be called c{n}.")
def test_claim_{n}(helm):
    assert "Creating c{n}" in helm("create c{n}").stdout
"""


class Workloads:
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self._folder = folder
        self._cleanup = cleanup
        self._supplier = Supplier(Settings.load())
        self._engine = engine.find_or_install(self._supplier.settings)
        listed = json.loads(kindlab("list", "--json").stdout)["claims"]
        # A page has the cluster alone, and takes as long as its lesson waits.
        self._claims = [claim for claim in listed if not claim["id"].endswith(ids.PAGE_SUFFIXES)]
        self._labs = sorted({ids.lab_of(claim["id"]) for claim in self._claims})

    def warm_up(self) -> None:
        """Fills the cache, and puts the node's and the terminal's images into the engine."""
        kindlab("prefetch")
        self._run(*_HEADLINE_CLAIMS)
        self._run_pages(1)

    def bare(self) -> Timings:
        node, name = self._supplier.node, _cluster_name()
        kind = self._supplier.kind.path
        which = ("cluster", f"--name={name}", f"--kubeconfig={self._folder / 'bare'}")
        how = (f"--image={node.image.name}", f"--config={node.kind_config}")
        try:
            created = process.run([kind, "create", *which, *how], env=self._engine.env, timeout=600)
        finally:
            self._delete(name)
        yield BARE, created.seconds

    def headline(self) -> Timings:
        yield HEADLINE, self._run(*_HEADLINE_CLAIMS)

    def baseline(self) -> Timings:
        supplier, name = self._supplier, _cluster_name()
        nginx = pinned_for("api", supplier)["docker.io/library/nginx:1.30-alpine"]
        parts = {
            "name": name,
            "engine": self._engine.name,
            **{tool: getattr(supplier, tool).path for tool in ("kind", "kubectl", "helm")},
            "node": supplier.node.image.name,
            "config": supplier.node.kind_config,
            "nginx_archive": nginx.archive,
            "nginx": nginx.name,
        }
        env = self._engine.env | {f"BASELINE_{k.upper()}": str(v) for k, v in parts.items()}
        tests = _ROOT / "benchmarks" / "baseline"
        pytest = (sys.executable, "-m", "pytest", tests, "--noconftest", "-pno:cacheprovider")
        try:
            seconds = run(pytest, cwd=self._folder, env=env | self._apart).seconds
        finally:
            self._delete(name)
        yield BASELINE, seconds

    def everything(self) -> Timings:
        yield EVERYTHING, self._run(*self._labs)

    def client_only(self) -> Timings:
        alone = [claim["id"] for claim in self._claims if set(claim["needs"]) <= {"chart:traefik"}]
        yield CLIENT_ONLY, self._run(*alone)

    def one_claim(self) -> Timings:
        yield ONE_CLAIM, self._run(_HEADLINE_CLAIMS[0], "--cluster-name", self._kept["name"])

    def one_page(self) -> Timings:
        yield ONE_PAGE, self._run_pages(1, "--cluster-name", self._kept["name"])

    def pages(self) -> Timings:
        yield PAGES.format(40), self._run_pages(40)

    def many_pages(self) -> Timings:
        yield PAGES.format(400), self._run_pages(400)

    def plan(self) -> Timings:
        planned = kindlab("plan", write_pages(self._folder, 500))
        if planned.stdout.count("10 to run, 1 to write, 0 to skip.") != 500:
            raise EnvironmentFailure("Not every generated page was planned in full.")
        yield PLAN, planned.seconds

    def check(self) -> Timings:
        yield CHECK, kindlab("check", *self._solved_lab).seconds

    def course(self) -> Timings:
        for size in (len(self._claims), 10 * len(self._claims)):
            labs = self._folder / f"course-{size}" / "labs"
            for n in range(size):
                file = labs / f"lab-{n // 40}" / f"test_{n // 5}.py"
                file.parent.mkdir(parents=True, exist_ok=True)
                earlier = file.read_text() if n % 5 else "from kindlab import claim\n"
                file.write_text(earlier + (_WITHOUT_ONE if n % 4 else _ON_A_CLUSTER).format(n=n))
            yield f"a generated course of {size} claims", self._run("--labs", labs)

    def drift(self) -> Timings:
        kubeconfig, helm = self._kept["kubeconfig"], self._supplier.helm.path
        chart = _ROOT / "manifests" / "helm-drift" / "kiosk"
        for size in (10, 100):
            namespace = f"--namespace=releases-{size}"
            for n in range(size):
                install = (helm, "install", f"r{n}", chart, namespace, "--create-namespace")
                run([*install, "--set=replicas=0", f"--kubeconfig={kubeconfig}"], env=self._apart)
            for _ in range(3):
                found = kindlab("drift", namespace, "--kubeconfig", kubeconfig)
                yield f"`drift` over {size} releases", found.seconds

    def empty_cache(self) -> Timings:
        clone, cache = self._folder / "clone", self._folder / "cache"
        run(["git", "clone", "--quiet", _ROOT, clone])
        env = {"KINDLAB_CACHE": str(cache), "PIP_NO_CACHE_DIR": "1", "PYTHONPATH": ""}
        try:
            chart = [f"--chart=traefik={self._supplier.chart('traefik').archive}"]
        except Unavailable:
            chart = []
        setup = run([clone / "scripts" / "setup"], env=env)
        prefetch = run([clone / ".venv" / "bin" / "kindlab", "prefetch", *chart], env=env)
        shutil.rmtree(cache)
        yield "set-up from an empty cache", setup.seconds + prefetch.seconds

    @cached_property
    def _kept(self) -> dict[str, str]:
        name = _cluster_name()
        self._cleanup.callback(kindlab, "down", "--cluster-name", name)
        return dict(json.loads(kindlab("up", "--cluster-name", name, "--json").stdout))

    @cached_property
    def _solved_lab(self) -> list[str]:
        """Done work, since a check of undone work ends at the first thing that is missing."""
        (work := self._folder / "learner").mkdir()
        lab = ["rollouts", f"--kubeconfig={self._kept['kubeconfig']}", f"--dir={work}"]
        kindlab("start", *lab)
        kindlab("solve", *lab)
        return lab

    @property
    def _apart(self) -> dict[str, str]:
        """Keeps Helm and kubectl out of the user's own folders."""
        names = ("HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "KUBECACHEDIR")
        return {name: str(self._folder / name.lower()) for name in names}

    @property
    def _report(self) -> Path:
        return self._supplier.cache.root / "benchmark-report"  # it must outlast a failure

    def _run(self, *arguments: str | Path) -> float:
        return kindlab("run", *arguments, "--report", self._report).seconds

    def _run_pages(self, count: int, *arguments: str) -> float:
        """A page that is blocked, or of which a step is skipped, would be quick and not fail."""
        seconds = self._run(write_pages(self._folder, count), *arguments)
        confirmed = [
            page
            for page in files.read(self._report)[0].claims
            if page.verdict == Verdict.CONFIRMED and len(page.steps_with(Status.MATCHED)) == 10
        ]
        if len(confirmed) != count:
            cause = f"Only {len(confirmed)} of {count} generated pages were confirmed in full."
            raise EnvironmentFailure(cause, f"See the report in {self._report}.")
        return seconds

    def _delete(self, name: str) -> None:
        self._engine("kill", f"{name}-control-plane", check=False)
        which = (f"--name={name}", f"--kubeconfig={self._folder / 'bare'}")
        delete = (self._supplier.kind.path, "delete", "cluster", *which)
        process.run(delete, env=self._engine.env, timeout=120)


def _cluster_name() -> str:
    return f"kindlab-benchmark-{secrets.token_hex(3)}"
