"""A page among claims: its reports, its updates, and the manual's own examples."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from support.commands import run

pytestmark = [pytest.mark.cluster, pytest.mark.xdist_group("pages")]

ROOT = Path(__file__).parents[2]
STALE = "# Hi\n\n~~~console\n$ echo '<b>new</b> 100%'\nold\n~~~\n"


def test_readme_shows_a_page_and_what_is_printed_for_it(lessons):
    readme, page = (ROOT / "README.md").read_text(), (ROOT / "examples/stale.md").read_text()
    lessons.course.add("examples/stale.md", page)

    ran = lessons.run("examples/stale.md", "--kubernetes=1.34")

    (printed,) = re.findall(r"```text\n(broken .*?)```", readme, re.DOTALL)
    assert page in readme
    for line in printed.splitlines():
        assert re.sub(r"[\d.]+ s", "", line) in re.sub(r"[\d.]+ s", "", ran.stdout)


def test_example_course_passes_whole_and_each_page_runs_once(lessons):
    shutil.copytree(ROOT / "examples/first-steps", lessons.course.root, dirs_exist_ok=True)

    ran = lessons.run("--strict", "-j", "2")

    assert ran.status == 0, ran.stdout
    assert lessons.statuses("lessons/expose.md") == ["matched", "ran", *["matched"] * 3]
    assert (lessons.course.root / "kindlab.toml").read_text() in (
        ROOT / "docs/guides/pages.md"
    ).read_text()


def test_manuals_example_of_comments_runs(lessons):
    (page,) = re.findall(
        r"````markdown\n(.*?)````", (ROOT / "docs/guides/pages.md").read_text(), re.DOTALL
    )

    steps = lessons.steps(page)

    assert [step["status"] for step in steps] == ["ran", "ran", "skipped"]


def test_page_of_a_shard_gets_the_state_of_the_page_before(lessons):
    lessons.add("a.md", "~~~bash\nNAME=shared\nkubectl create configmap $NAME\n~~~")
    lessons.add("b.md", "<!-- kindlab: after a.md -->\n~~~bash\nkubectl get configmap $NAME\n~~~")

    lessons.run(".", "--shard=2/2")

    assert (list(lessons.results()), lessons.statuses("b.md")) == (["b.md"], ["ran"])


def test_difference_is_shown_at_its_line_everywhere_and_then_updated(lessons):
    lessons.add("docs/a b.md", STALE)
    lessons.add("docs/conftest.py", "raise SystemExit('It was run on the host.')")
    root = lessons.course.root
    text = (root / "docs/a b.md").read_text()

    ran = lessons.run("docs", "--update", env={"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": root})

    assert ran.status == 1
    assert re.search(
        r"^::error file=docs/a b.md,line=4,.*::.*%0A- old%0A\+ .*100%25$", ran.stdout, re.M
    )
    for name in ("report.html", "junit.xml", "report.md"):
        report = (root / "report" / name).read_text()
        assert "- old" in report
        assert re.search(r"b\\?.md:[45]", report)
    assert "<b>new" not in (root / "report/report.html").read_text()
    assert (root / "docs/a b.md").read_text() == text.replace("old", "<b>new</b> 100%")
    (root / "report").rename(root / "before")
    assert lessons.run("docs").status == 0
    diff = lessons.course.kindlab("report", "diff", "before", "report", "--json").json()
    assert [change["id"] for change in diff["mended"]] == ["docs/a b.md"]


def test_course_may_only_warn_of_outputs(lessons):
    lessons.add("kindlab.toml", 'output = "warn"')

    lessons.steps(STALE)

    assert (lessons.results()["page.md"]["verdict"], lessons.ran.status) == ("erratum", 0)
    assert "- old" in lessons.course.kindlab("report", "errata", "report", "page.md").stdout


def test_plain_pytest_collects_a_page(lessons):
    lessons.add("page.md", STALE)
    options = ["-p", "kindlab.plugin", "--report=report", "--cluster-name", lessons.cluster["name"]]

    ran = run([sys.executable, "-m", "pytest", "page.md", *options], cwd=lessons.course.root)

    assert (ran.status, lessons.statuses()) == (1, ["differs"]), ran.stdout
    assert "page.md:4: differs" in ran.stdout


def test_secret_that_only_the_cluster_knows_is_not_written_either(lessons):
    page = """
        ~~~console
        $ kubectl create secret generic s --from-literal=k=$(printf 'hun%s' ter22)
        $ printf 'the word is hun%s' ter22
        the word is swordfish
        ~~~
    """

    steps = lessons.steps(page, "--update")

    assert steps[1]["diff"].endswith("+ the word is [redacted]")
    assert "swordfish" in (lessons.course.root / "page.md").read_text()


def test_secret_stays_out_of_the_reports_and_the_page(lessons):
    page = """
        ~~~console
        $ kubectl create secret generic s --from-literal=k=$(printf 'hun%s' ter22)
        $ kubectl get secret s -o jsonpath='{.data.k}' | base64 -d
        swordfish
        $ kubectl get secret s -o yaml
        data:
          k: c3dvcmRmaXNo
        ~~~
    """

    steps = lessons.steps(page, "--update")

    assert [step["status"] for step in steps] == ["ran", "differs", "differs"]
    files = [lessons.course.root / "page.md", *(lessons.course.root / "report").iterdir()]
    for text in [lessons.ran.text, *(file.read_text() for file in files)]:
        assert not re.search("hunter22|aHVudGVyMjI", text)
