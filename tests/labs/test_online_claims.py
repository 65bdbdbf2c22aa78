"""The code of the claims that need the internet or the published chart, run against stand-ins.

This tests the experiments. What the real sites say is known only from a run that reaches them.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from support import publishing, sites
from support.commands import kindlab
from support.commands import run as run_program
from support.internet import Internet
from support.servers import RESET, Reply, cut_short, in_turn

from kindlab.settings import OPTIONS, Settings
from kindlab.supply.supplier import Supplier

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Go would not trust the stand-ins")

METADATA, HUB = "helm-install/traefik-metadata", "helm-install/hub-search"
AGREE, PLUGIN = "helm-install/http-and-oci-agree", "helm-drift/diff-plugin"
PUBLISHED = {"41.6.1": sites.chart(), "41.6.0": sites.chart("41.6.0")}
INDEX = "traefik.github.io/charts/index.yaml"
MANIFEST = f"{sites.OCI_REPOSITORY}/manifests/41.6.1"
LAYER = f"{sites.OCI_REPOSITORY}/blobs/sha256:{publishing.sha256(PUBLISHED['41.6.1'])}"
CLONE = f"{sites.PLUGIN_REPOSITORY}/git-upload-pack"
# The plugin's claim with its cluster left out, so that each fault need not pay for one.
INSTALLING = """
    @claim("The plugin installs.", needs=["host:github.com", "program:git"])
    def test_installing(helm, internet, versions):
        unsigned = ["--verify=false"] if versions["helm"].major >= 4 else []
        source = "https://github.com/databus23/helm-diff --version v3.15.11"
        internet.fetch(helm, f"plugin install {source}", *unsigned, undo="plugin uninstall diff")
        assert "diff" in helm("plugin list").stdout
"""
FAULTS = {
    "reset": lambda reply: RESET,
    "cut": lambda reply: _cut(reply),
    "429": lambda reply: Reply(status=429, headers={"Retry-After": "1"}),
    "503": lambda reply: Reply(status=503),
}
either_helm = pytest.mark.parametrize("helm", ["4", pytest.param("3", marks=pytest.mark.full)])


def _cut(reply):
    def answer(request):
        whole = reply(request) if callable(reply) else reply
        whole = Reply(whole) if isinstance(whole, bytes) else whole
        half = cut_short(whole.body)
        return (
            RESET
            if request.method == "HEAD"
            else replace(half, headers=whole.headers | half.headers)
        )

    return answer


@pytest.fixture
def internet(tmp_path):
    with Internet(tmp_path / "tls") as started:
        sites.publish_charts(started, PUBLISHED)
        sites.publish_hub(started)
        sites.publish_plugin(started, tmp_path / "plugin")
        yield started
    assert started.strangers == []


@pytest.fixture
def run(internet, helm_in_cache, tmp_path):
    """Runs one claim under `upstream` with the real Helm, and gives its result."""

    def result_of(*arguments, helm="4", chart=PUBLISHED["41.6.1"], **env):
        real = Supplier(replace(Settings.load(), sources=helm_in_cache, helm=helm, helm_bin=None))
        pins = {"charts": {"traefik": {"sha256": publishing.sha256(chart)}}}
        options = [
            *(
                "--sources=upstream",
                f"--helm-bin={real.helm.path}",
                f"--cache={tmp_path / 'cache'}",
            ),
            f"--pins={publishing.write_pins(tmp_path / 'pins.toml', pins)}",
        ]
        env = {f"KINDLAB_{name.upper()}": None for name in OPTIONS} | internet.env() | env
        ran = kindlab("run", *arguments, *options, "--json", env=env)
        (result,) = ran.json()["claims"]
        assert ran.status == {"broken": 1, "error": 3}.get(result["verdict"], 0)
        return result

    return result_of


@pytest.fixture
def installing(course):
    course.write(INSTALLING)
    return f"--labs={course.labs}"


def without(program, folder):
    """A PATH that has every program but one."""
    folder.mkdir()
    for place in filter(Path.is_dir, map(Path, os.environ["PATH"].split(os.pathsep))):
        for file in place.iterdir():
            if file.name != program and not os.path.lexists(folder / file.name):
                (folder / file.name).symlink_to(file)
    return folder


@pytest.mark.parametrize("helm", "34")
@pytest.mark.parametrize("claim", [METADATA, HUB, AGREE])
def test_claim_holds_on_the_published_shape(run, claim, helm):
    result = run(claim, helm=helm)
    assert (result["verdict"], result["reason"]) == ("confirmed", None)


@pytest.mark.cluster
@pytest.mark.parametrize("helm", "34")
@pytest.mark.parametrize("mode", [[], ["--controls"]], ids=["claim", "control"])
def test_diff_plugin_and_its_control_hold(internet, kept_cluster, course, mode, helm):
    # The run takes the shared cluster, and so its source. Only the refusal to go online is lifted.
    (course.root / "online.py").write_text(
        "from kindlab.cluster.preparation import Preparation\n"
        "from kindlab.cli.main import main\n"
        "Preparation._check_internet = lambda self: None\n"
        "main()\n"
    )
    sources = kept_cluster["environment"]["sources"]
    assert Supplier(replace(Settings.load(), sources=sources, helm=helm)).helm  # before the proxy
    options = [f"--cluster-name={kept_cluster['name']}", f"--sources={sources}", f"--helm={helm}"]
    command = [sys.executable, course.root / "online.py", "run", PLUGIN, *options, *mode]

    ran = run_program([*command, f"--report={course.root / 'report'}"], env=internet.env())

    assert (ran.status, course.verdicts()) == (0, {"diff-plugin": "confirmed"}), ran.text


def test_chart_with_another_count_of_lines_is_broken(run, internet):
    sites.publish_charts(internet, {"41.6.1": (longer := sites.chart(lines=1697))})
    result = run(METADATA, chart=longer)
    assert (result["verdict"], result["seen"]) == ("broken", "1697")


def test_chart_that_loses_its_badge_is_broken(run, internet):
    sites.publish_hub(internet, repository={"verified_publisher": True})
    assert run(HUB)["verdict"] == "broken"


def test_security_report_is_a_figure(run, internet):
    sites.publish_hub(internet, security_report_summary={"high": 1})
    assert {"high": 1} in [figure["seen"] for figure in run(HUB)["figures"]]


@either_helm
def test_version_that_the_registry_lacks_is_broken(run, internet, helm):
    del internet.routes[f"{sites.OCI_REPOSITORY}/manifests/41.6.0"]
    result = run(AGREE, helm=helm)
    assert (result["verdict"], "not found" in result["seen"]) == ("broken", True)


def test_registry_with_other_content_is_broken(run, internet):
    sites.push_chart(internet, {"name": "traefik", "version": "41.6.1"}, sites.chart(lines=1))
    assert run(AGREE)["verdict"] == "broken"


def test_plugin_that_lacks_its_tag_is_broken(run, internet, installing, tmp_path):
    sites.publish_plugin(internet, tmp_path / "older", tag="v1.0.0")
    assert run(installing)["verdict"] == "broken"


def _cases():
    """Each fault at each place. One fault a place is quick, and the rest are for the full tier."""
    places = [
        (HUB, sites.HUB_SEARCH),
        (HUB, sites.HUB_PACKAGE),
        (AGREE, INDEX),
        (AGREE, MANIFEST),
        (AGREE, LAYER),
        (PLUGIN, CLONE),
        (PLUGIN, sites.PLUGIN_PROGRAM),
    ]
    for row, (claim, place) in enumerate(places):
        for column, fault in enumerate(FAULTS):
            marks = [] if (row + 1) % len(FAULTS) == column else [pytest.mark.full]
            yield pytest.param(claim, place, fault, marks=marks, id=f"{place[:45]}-{fault}")


@either_helm
@pytest.mark.parametrize(("claim", "place", "fault"), list(_cases()))
def test_passing_fault_is_outlasted(run, internet, installing, claim, place, fault, helm):
    whole = internet.routes[place]
    internet.routes[place] = in_turn(FAULTS[fault](whole), FAULTS[fault](whole), whole)

    result = run(installing if claim == PLUGIN else claim, helm=helm)

    assert (result["verdict"], result["reason"]) == ("confirmed", None)


@pytest.mark.parametrize(
    ("claim", "place", "fault"),
    [
        (AGREE, INDEX, "429"),
        pytest.param(HUB, sites.HUB_SEARCH, "503", marks=pytest.mark.full),
        pytest.param(AGREE, LAYER, "cut", marks=pytest.mark.full),
        pytest.param(PLUGIN, CLONE, "reset", marks=pytest.mark.full),
    ],
)
def test_lasting_fault_is_an_error_that_names_a_host(
    run, internet, installing, claim, place, fault
):
    internet.routes[place] = FAULTS[fault](internet.routes[place])

    result = run(installing if claim == PLUGIN else claim)

    host = "hub.helm.sh" if claim == HUB else place.partition("/")[0]
    assert (result["verdict"], host in result["reason"]) == ("error", True), result["reason"]


def test_host_that_is_down_blocks_only_the_claims_that_visit_it(run, internet):
    internet.down.add("ghcr.io")

    blocked = run(AGREE)

    assert (blocked["verdict"], "https://ghcr.io/" in blocked["reason"]) == ("blocked", True)
    assert run(HUB)["verdict"] == "confirmed"


def test_missing_git_blocks_the_plugins_claim(run, tmp_path):
    result = run(PLUGIN, PATH=without("git", tmp_path / "bin"))
    assert (result["verdict"], "needs git" in result["reason"]) == ("blocked", True)


class TestClaimThatNamesNeitherHostsNorPrograms:
    @pytest.fixture
    def run_body(self, run, course):
        def result_of(body, **env):
            course.write(f'@claim("x", needs=["internet"])\ndef test_x(helm, shell):\n    {body}')
            return run(f"--labs={course.labs}", **env)

        return result_of

    def test_is_blocked_with_no_internet(self, run_body, internet):
        internet.routes[INDEX] = Reply(status=403)
        assert run_body("assert False")["verdict"] == "blocked"

    def test_is_not_blamed_for_a_rate_limit(self, run_body, internet):
        internet.routes["ghcr.io/index.yaml"] = Reply(status=429)
        result = run_body('helm("repo add x https://ghcr.io")')
        assert (result["verdict"], "ghcr.io" in result["reason"]) == ("error", True)

    def test_is_not_blamed_for_an_outage_that_it_hides(self, run_body, internet):
        internet.routes[INDEX] = in_turn(internet.routes[INDEX], Reply(status=503))
        result = run_body(f'shell("helm repo add x {sites.HTTP_REPOSITORY} 2>/dev/null")')
        assert (result["verdict"], "traefik.github.io" in result["reason"]) == ("error", True)

    def test_is_not_blamed_for_a_missing_git(self, run_body, tmp_path):
        body = f'helm("plugin install https://{sites.PLUGIN_REPOSITORY} --verify=false")'
        result = run_body(body, PATH=without("git", tmp_path / "bin"))
        assert (result["verdict"], "git is not installed" in result["reason"]) == ("error", True)

    def test_is_blamed_for_an_address_that_has_gone(self, run_body):
        assert run_body('helm("repo add x https://ghcr.io/gone")')["verdict"] == "broken"
