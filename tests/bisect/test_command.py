"""The command, with the real Helm. tests/cluster/test_lending.py has the clusters that it makes."""

import pytest
from support import chart_releases
from support.servers import Server

LAB = """
    @claim("It is blue.", needs=["chart:web"], erratum=Erratum("It is red.", web=">=1.1"))
    def test_observed(helm, chart, as_written):
        (rendered,) = helm.template("r", chart("web").path)
        as_written(rendered.data.colour == "blue")

    @claim("It is blue.", needs=["chart:web"], erratum=Erratum("It is red.", web=">=1.1"))
    def test_adapting(helm, chart, versions):
        (rendered,) = helm.template("r", chart("web").path)
        assert rendered.data.colour == ("red" if versions["web"].minor else "blue")

    @claim("helm install knows --atomic.", applies_to={"helm": ">=4"})
    def test_atomic(helm):
        assert "unknown flag" not in helm.fails("install --atomic").stderr
"""
COLOURS = {"1.0.0": "blue", "1.1.0": "blue", "1.2.0": None, "1.3.0": "red"}


@pytest.fixture
def lab(course, helm_in_cache):
    with Server() as server:
        course.add("kindlab.toml", chart_releases.publish(server, course, COLOURS))
        course.write(LAB)
        yield course


def test_a_charts_change_is_found_past_a_release_that_cannot_be_had(lab):
    ran = lab.kindlab("bisect", "demo/observed", "--chart", "web=1.0..1.3", "--json")

    found = ran.json()
    assert (ran.status, found["last_same"], found["first_different"]) == (0, "1.1.0", "1.3.0")
    assert (found["candidates"], found["scope"]) == (["1.2.0", "1.3.0"], 'web=">=1.3.0"')
    assert "which is wrong on 1.1.0" in found["notes"][-1]
    assert "stepped over: The chart web 1.2.0 cannot be had" in ran.stderr
    assert "cluster" not in ran.stderr


@pytest.mark.full
def test_an_experiment_that_branches_on_versions_gives_the_real_change(lab):
    ran = lab.kindlab("bisect", "demo/adapting", "--chart", "web=1.0.0..1.3.0")

    assert ran.status == 0
    assert "it changed after 1.1.0 and no later than 1.3.0" in ran.text
    assert "Seen: 'red'" in ran.text


@pytest.mark.full
def test_ends_that_agree_are_refused(lab):
    ran = lab.kindlab("bisect", "demo/observed", "--chart", "web=1.0..1.1", "--json")

    assert (ran.status, ran.stdout) == (2, "")
    assert "behaves the same on web 1.0.0 and 1.1.0" in ran.text


@pytest.mark.full
def test_a_change_in_helm(lab):
    ran = lab.kindlab("bisect", "demo/atomic", "--helm", "4.1.1..4.2.0", "--json")

    found = ran.json()
    assert found["last_same"] == "4.1.1"
    assert found["scope"] == f'helm=">=4.1.1,<{found["first_different"]}"'


@pytest.mark.full
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("demo --helm 3..4", "Name one, such as demo/observed"),
        ("demo/atomic --helm 3..4", "is about helm >=4, and is not run on Helm 3."),
        ("demo/atomic --kubernetes 1.33..1.34", "uses no cluster"),
        ("demo/atomic --chart web=1.0..1.3", "does not use the chart web"),
        ("demo/observed --chart wob=1.0..1.3", "Did you mean web?"),
        ("demo/observed --helm 3..4 --helm-bin /bin/sh", "--helm-bin names one"),
    ],
)
def test_a_search_that_could_find_nothing_is_refused_before_any_run(lab, arguments, words):
    ran = lab.kindlab("bisect", *arguments.split())

    assert (ran.status, words in ran.text, "the start" in ran.text) == (2, True, False)
