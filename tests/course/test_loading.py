"""kindlab.toml: how it is found, and how a slip in it is told."""

from pathlib import Path

import pytest
from support.commands import kindlab

from kindlab.course.course import load
from kindlab.errors import UsageError
from kindlab.nightly import cells
from kindlab.resources import BUILT_IN_COURSE
from kindlab.settings import Settings
from kindlab.supply.pins import Pins

EXAMPLE = Path(__file__).parents[2] / "examples" / "scheduling"
CLAIM = '@claim("Helm runs")\ndef test_helm(helm):\n    assert helm("version").stdout'
KIND = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n"


@pytest.fixture
def pins_of(course):
    course.add("addons/widgets.yaml", "kind: List")

    def read(text):
        course.add("kindlab.toml", text)
        return Pins(course=load(course.root / "kindlab.toml"))

    return read


SLIPS = [
    ('lab = "labs"', ":1: lab is no key", "Did you mean labs?"),
    ("\n[cluster]\nworker = 1", ":3: cluster.worker is no key", "Did you mean workers?"),
    ("workers = 1", ":1: workers is no key", "Move it under [cluster]."),
    ('[matrix]\nimages = ["nginx"]', ":2: matrix.images is no key", "above the first [table]"),
    ('[cluster]\nworkers = "2"', ":2: cluster.workers must be a whole number", ""),
    ("[cluster]\nworkers = true", "must be a whole number, not true", ""),
    ("cluster.workers = 100", "must be from 0 to 9, not 100", ""),
    ('cluster = { workers = 1, config = "addons/widgets.yaml" }', "beside a config", ""),
    ("[matrix]\nkubernetes = [1.30]", ":2: matrix.kubernetes[0] must be text in quotes", ""),
    ('[matrix]\nhelm = ["3", "5"]', ":2: matrix.helm[1] is 5, which is not pinned", "3, 4"),
    ('images = "nginx"', ":1: images must be a list", ""),
    ('images = ["nginx 1.25"]', "images[0] must be NAME:TAG", ""),
    ('addons = ["argo-cd"]', "no add-on", "Did you mean argocd?"),
    ("[needs.a]\n[needs.b]\nmanifest = []", ":3: needs.b.manifest is", "Did you mean manifests?"),
    ('needs.a.manifests = ["addons/widget.yaml"]', "does not exist", "Did you mean widgets.yaml?"),
    ('[needs.a]\nimplies = ["pod"]', ":2: needs.a.implies[0] is the unknown", "Did you mean pods?"),
    ('needs.a.implies = ["b"]\nneeds.b.implies = ["a"]', "goes round", "Take one out."),
    ("[needs.pods]", ":1: needs.pods has a name that kindlab itself", ""),
    ('[needs."My Widgets"]', 'needs."My Widgets" must be lower-case', ""),
    ('[[needs.a.charts]]\nchart = "web"', ":2: needs.a.charts[0].chart is", "under [charts]"),
    ('[[needs.a.charts]]\nname = "web"', "needs.a.charts[0] lacks the key chart", ""),
    ('needs.a.install = "addons/widgets.yaml"', 'such as "hooks.py:install"', ""),
    ('needs.a.ready = ["get pods | grep a"]', "one kubectl command", "without a shell"),
    ('\n[charts.web]\nversion = "1.0.0"', ":2: charts.web does not say where", "Give it a path"),
    ('charts.web.repository = "example.org"', "starts with https://", ""),
    ('\n[pins.tools.kind]\nverison = "1"', ":3: pins.tools.kind.verison", "Did you mean version?"),
    ('urls."k8s.io/examples/" = "addons"', "must be a URL", ""),
    ("labs = labs", "as TOML", "docs/reference/kindlab-toml.md"),
    ("#" * 2_000_000, "larger than 1 MB", ""),
]


@pytest.mark.parametrize(("text", "cause", "fix"), SLIPS, ids=[slip[0][:40] for slip in SLIPS])
def test_slip_is_refused_with_its_place_and_the_likely_fix(pins_of, text, cause, fix):
    with pytest.raises(UsageError) as refused:
        pins_of(text)

    assert "kindlab.toml" in refused.value.cause
    assert cause in refused.value.cause
    assert fix in refused.value.fix


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("nodes: [", "as YAML"),
        ("", "is no kind config"),
        ("kind: Pod", "is no kind config"),
        (f"{KIND}nodes: [{{role: control-plane}}, {{}}]", "control-plane, control-plane"),
        (f"{KIND}nodes: [{{}}, {{role: wroker}}]", "wroker"),
        (f"{KIND}networking: {{disableDefaultCNI: true}}", "turns the pod network off"),
    ],
)
def test_kind_config_that_cannot_serve_is_refused(course, pins_of, config, cause):
    course.add("kind.yaml", config)

    with pytest.raises(UsageError, match=cause):
        pins_of('cluster.config = "kind.yaml"')


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    (file := tmp_path / "kindlab.toml").write_text(
        "[cluster]\nworkers = 2\n", encoding, newline="\r\n"
    )

    assert load(file).topology.workers == 2


def test_course_is_found_upwards_or_beside_the_labs_or_else_is_the_built_in(course, monkeypatch):
    course.write(CLAIM)
    monkeypatch.chdir(course.labs / "demo")
    assert Settings.load().course == BUILT_IN_COURSE

    course.add("kindlab.toml", "")
    assert Settings.load().course == course.root / "kindlab.toml"

    monkeypatch.chdir(EXAMPLE)
    assert Settings.load(labs=str(course.labs)).course == course.root / "kindlab.toml"


@pytest.mark.parametrize(
    "command",
    ["run", "list", "tasks", "up", "doctor", "setup", "prefetch", "lock", "new x", "nightly cells"],
)
def test_every_command_reads_it(course, command):
    course.write(CLAIM)
    course.add("kindlab.toml", "[clustre]")

    ran = kindlab(*command.split(), cwd=course.labs)

    assert (ran.status, "Did you mean cluster?" in ran.text) == (2, True), ran.text


def test_slip_in_it_does_not_stand_in_the_way_of_deleting_a_cluster(course):
    course.add("kindlab.toml", "[clustre]")

    assert course.kindlab("down", "--cluster-name=kindlab-test-never-made").status == 0


def test_labs_are_where_it_says_for_kindlab_and_for_pytest(course, offline):
    course.write('@claim("It holds.", needs=["tools"])\ndef test_x(helm):\n    assert helm("env")')
    course.add("kindlab.toml", 'labs = "labs"\nneeds.tools.implies = ["program:sh"]')
    assert course.pytest().status == 0

    course.labs.rename(course.root / "checks")
    assert "has no folder" in course.kindlab("list").text

    course.add("kindlab.toml", 'labs = "checks"\nneeds.tools.implies = ["program:no-such"]')
    (result,) = course.kindlab("run", "--json", f"--report={course.root}").json()["claims"]
    assert (result["verdict"], "no-such" in result["reason"]) == ("blocked", True)


def test_matrix_and_canaries_are_the_courses_own(pins_of):
    pins = pins_of("""
        matrix = { kubernetes = ["1.33"], helm = ["3"] }
        charts.local.path = "addons"
        charts.web = { repository = "oci://127.0.0.1:1/charts", version = "1.0.0" }
    """)

    assert [cell.name for cell in cells.of(pins)] == [
        "k8s-1.33-helm-3",
        "newest-chart-web",
        "newest-helm",
        "newest-kubernetes",
    ]
    assert (pins.default_line("kubernetes"), pins.default_line("helm")) == ("1.33", "3")


def test_needs_come_after_what_they_imply(pins_of):
    needs = pins_of('needs.a.implies = ["z"]\nneeds.z.images = ["nginx"]').course.needs

    assert [n for n in needs.in_order(needs.with_implied(["a"])) if n != "helm"] == [
        "api",
        "pods",
        "z",
        "a",
    ]


def test_any_course_can_ask_for_an_add_on_and_is_offered_only_its_own(pins_of):
    needs = pins_of("[needs.widgets]").course.needs

    assert [needs.fix_for(need) for need in ("argocd", "chart", "registry")] == ["", "", ""]
    assert needs.fix_for("zzz").startswith("Choose from: api, internet, pods, widgets.")
