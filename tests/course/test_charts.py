"""A course's own charts, from each kind of place, through the real Helm."""

import secrets

import pytest
from support.commands import Course, run
from support.registry import running_registry
from support.servers import Server

from kindlab.course.course import load
from kindlab.nightly import cells, newest
from kindlab.settings import Settings
from kindlab.supply.pins import Pins
from kindlab.supply.supplier import Supplier

LAB = """
    @claim("It renders.", needs=["chart:web"], erratum=Erratum("Not since 2.", web=">=2"))
    def test_renders(helm, chart, versions):
        (rendered,) = helm.template("r", chart("web").path)
        assert rendered.data.version == chart("web").version == str(versions["web"])
"""
TEMPLATE = "kind: ConfigMap\nmetadata: {name: a}\ndata: {version: '{{ .Chart.Version }}'}"


@pytest.fixture(scope="module")
def places(helm_in_cache, tmp_path_factory):
    """What to write under [charts.web] for version 1.0.0. Version 2.0.0 is published too."""
    helm, author = Supplier(Settings.load()).helm.path, Course(tmp_path_factory.mktemp("author"))
    author.add("web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0")
    author.add("web/templates/a.yaml", f"---\n{TEMPLATE}")

    def helms(*words):
        ran = run([helm, *words], cwd=author.root, env={"HOME": author.root})
        assert ran.status == 0, ran.text

    with Server() as server, running_registry(author.root / "registry") as registry:
        # The user's cache remembers charts by their address, so each run has a new one.
        own = secrets.token_hex(4)
        oci = f"{registry.replace('http', 'oci')}/{own}"
        for version in ("1.0.0", "2.0.0"):
            helms("package", "web", f"--version={version}")
            helms("push", f"web-{version}.tgz", oci, "--plain-http")
        helms("repo", "index", ".")
        for file in ("index.yaml", "web-1.0.0.tgz", "web-2.0.0.tgz"):
            server.serve(f"/{own}/{file}", author.root / file)
        http = f"{server.url}/{own}"
        yield {
            "folder": f'path = "{author.root / "web"}"',
            "archive": f'path = "{author.root / "web-1.0.0.tgz"}"',
            "repository": f'repository = "{http}"\nversion = "1.0.0"',
            "registry": f'repository = "{oci}"\nversion = "1.0.0"',
            "url": f'url = "{http}/web-{{version}}.tgz"\nversion = "1.0.0"',
            "newer": [f"{oci}/web:2.0.0", f"{http}/web-2.0.0.tgz", author.root / "web-2.0.0.tgz"],
        }


def outcome(course, *options):
    ran = course.run(*options)
    assert ran.status == 0, ran.text
    return course.verdicts()["renders"], course.report()["environment"]["web_chart"]


@pytest.mark.parametrize("place", ["folder", "archive", "repository", "registry", "url"])
def test_chart_comes_from_there_and_is_no_substitution(course, places, place):
    course.write(LAB)
    course.add("kindlab.toml", f"[charts.web]\n{places[place]}")

    assert outcome(course) == ("confirmed", "1.0.0")
    assert "chart" not in str(course.report()["environment"]["substitutions"])
    assert Supplier(Settings.load({"offline": True}, str(course.labs))).chart("web").is_pinned


@pytest.mark.parametrize("place", ["repository", "registry"])
def test_canary_finds_the_newest_version_and_its_erratum_applies(course, places, place):
    course.write(LAB)
    course.add("kindlab.toml", f"[charts.web]\n{places[place]}")
    settings = Settings.load({"sources": "upstream"}, str(course.labs))
    cell = cells.named("newest-chart-web", Pins(course=load(settings.course)))

    arguments = newest.find(cell, settings, []).arguments

    assert arguments == ["--chart=web=2.0.0"]
    assert outcome(course, *arguments) == ("erratum", "2.0.0")
    change = {"what": "Web chart", "pinned": "1.0.0", "used": "2.0.0", "why": "--chart"}
    assert change in course.report()["environment"]["substitutions"]
    assert "--chart=web=2.0.0" in course.results()["renders"]["rerun"]


@pytest.mark.parametrize("which", range(3), ids=["registry", "url", "archive"])
def test_option_gives_a_chart_from_elsewhere(course, places, which):
    course.add("kindlab.toml", f"[charts.web]\n{places['folder']}")
    course.labs.mkdir()
    settings = Settings.load({"chart": [f"web={places['newer'][which]}"]}, str(course.labs))

    assert Supplier(settings).chart("web").version == "2.0.0"


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("wbe=1.0.0", "Did you mean web?"),
        ("1.0.0", "must be NAME=VERSION"),
        ("web=no/such/folder", "a path that exists"),
        ("web=2.0.0", "has no repository"),
    ],
)
def test_wrong_option_is_refused(course, places, option, words):
    course.write(LAB)
    course.add("kindlab.toml", f"[charts.web]\n{places['folder']}")

    ran = course.run("--chart", option)

    assert (ran.status, words in ran.text) == (2, True), ran.text
