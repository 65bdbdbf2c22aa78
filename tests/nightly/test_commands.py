"""The commands as the workflow calls them, on a miniature course that needs only Helm."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from support import publishing
from support.commands import kindlab

from kindlab.cli import nightly
from kindlab.nightly import previous
from kindlab.settings import Settings
from kindlab.supply.assembly.source import runs_here
from kindlab.supply.pins import Pins
from kindlab.supply.supplier import Supplier

WORKFLOWS = Path(__file__).parents[2] / ".github" / "workflows"
LINES = ("1.33", "1.34", "1.35", "1.36", "1.37")
CLAIMS = """
    import os

    @claim("The lesson's pace is kept")
    def test_paced(helm, pace):
        assert helm("version").stdout and "GITHUB_TOKEN" not in os.environ
        assert pace(lesson=30, fast=1) == int(os.environ["EXPECTED"])

    @claim("The internet answers", needs=["internet"])
    def test_online():
        pass
"""


def step(course, *words, **env):
    return kindlab("nightly", *words, cwd=course.root, env={"KINDLAB_LABS": course.labs} | env)


def test_cells_are_the_matrix_and_the_canaries(course):
    listed = step(course, "cells", GITHUB_OUTPUT=course.root / "output")

    matrix = [f"k8s-{line}-helm-{major}" for line in LINES for major in "34"]
    assert listed.stdout.split() == [*matrix, "newest-chart", "newest-helm", "newest-kubernetes"]
    (line,) = (course.root / "output").read_text().splitlines()
    assert [c["canary"] for c in json.loads(line.removeprefix("cells="))] == [0] * 4 + [1] * 9


def test_one_setting_promotes_a_line(course):
    (course.root / "pins.toml").write_text('nodes."1.36".canary = false')

    listed = step(course, "cells", "--json", "--pins=pins.toml").json()["cells"]

    assert {c["kubernetes"] for c in listed if not c["canary"]} == {"1.33", "1.34", "1.36"}


@pytest.mark.skipif(not runs_here(), reason="needs Linux on x86-64")
@pytest.mark.parametrize(
    ("canary", "status", "kind"), [("true", 0, "warnings"), ("false", 3, "problems")]
)
def test_line_that_cannot_be_had_warns_until_it_is_promoted(course, canary, status, kind):
    course.write('@claim("x", needs=["api"])\ndef test_x(): ...')
    (course.root / "pins.toml").write_text(f'nodes."1.37".canary = {canary}')

    ran = step(course, "run", "k8s-1.37-helm-4", "--sources=packages", "--pins=pins.toml")
    concluded = step(course, "conclude", "--no-canaries", "--json", "--pins=pins.toml").json()

    assert (ran.status, "cannot be had under --sources packages" in ran.text) == (status, True)
    (line,) = [line for line in concluded[kind] if line.startswith("Kubernetes 1.37, Helm 4")]
    assert "cannot be had under --sources packages" in line


def test_summary_names_the_lines_past_their_end_of_support(course):
    step(course, "conclude", GITHUB_STEP_SUMMARY=course.root / "summary")

    assert "- Kubernetes 1.33 is past its end of support" in (course.root / "summary").read_text()


def test_night_with_one_cell_of_four_reaches_the_summary_and_the_issue(course, offline, github):
    course.write(CLAIMS)
    ran = step(
        course, "run", "k8s-1.34-helm-4", "--allow-blocked", "demo/online", "-j", "1", EXPECTED=30
    )
    fetched = step(course, "previous")
    concluded = step(course, "conclude", GITHUB_STEP_SUMMARY=course.root / "summary")
    kept = step(course, "issue")

    assert [r.status for r in (ran, fetched, concluded, kept)] == [0, 0, 3, 0], ran.text
    cell = json.loads((course.root / "nightly/cells/k8s-1.34-helm-4/report.json").read_text())
    assert (cell["strict"], [c["verdict"] for c in cell["claims"]]) == (1, ["confirmed", "blocked"])
    assert github.issues[0]["title"] == "Nightly: 3 cell(s) did not finish"
    for text in (github.issues[0]["body"], (course.root / "summary").read_text()):
        assert "- Kubernetes 1.33, Helm 3: `It left no report.`" in text


def test_broken_canary_warns_and_passes(course, offline, server):
    course.write(CLAIMS)
    helm, pin = Supplier(Settings.load()).helm.path, Pins().tools["helm-4"]
    wrapper = f'#!/bin/sh\n[ "$*" = "version --short" ] && echo v4.99.0 || "{helm}" "$@"'.encode()
    urls = publishing.publish_tool(server, replace(pin, version="4.99.0"), wrapper)
    server.serve("/helm4-latest-version", b"v4.99.0\n")
    pins = publishing.write_pins(course.root / "pins.toml", {"tools": {"helm-4": urls}})
    own = ["--sources=upstream", f"--pins={pins}", f"--cache={course.root / 'cache'}"]
    env = {"KINDLAB_OFFLINE": None, "GITHUB_ACTIONS": "true", "EXPECTED": 0}

    ran = step(course, "run", "newest-helm", "demo/paced", *own, **env)

    assert (ran.status, "::warning::Newest Helm: some claims fail." in ran.text) == (0, True)
    cell = json.loads((course.root / "nightly/cells/newest-helm/report.json").read_text())
    assert (cell["canary"], cell["environment"]["helm"]) == (True, "4.99.0")
    assert cell["claims"][0]["verdict"] == "broken"


def test_canary_that_cannot_start_says_why_in_the_conclusion(course):
    course.write(CLAIMS)
    ran = step(course, "run", "newest-chart", "--sources=packages")
    warnings = step(course, "conclude", "--json").json()["warnings"]
    (warning,) = [each for each in warnings if each.startswith("Newest Traefik chart")]
    assert (ran.status, "--sources packages does not contact" in warning) == (0, True)


@pytest.mark.parametrize(
    ("words", "said"),
    [(["k8s-1.34-helm4"], "Did you mean"), (["k8s-1.34-helm-4", "--helm=3"], "decides --helm")],
)
def test_wrong_usage_runs_nothing(course, words, said):
    ran = step(course, "run", *words)
    assert (ran.status, said in ran.text, list(course.root.iterdir())) == (2, True, [])


@pytest.mark.parametrize("file", sorted(WORKFLOWS.iterdir()), ids=lambda file: file.name)
def test_workflow_is_pinned_bounded_and_keeps_expressions_out_of_the_shell(file):
    workflow = yaml.safe_load(file.read_text())
    steps = [step for job in workflow["jobs"].values() for step in job["steps"]]

    assert workflow["permissions"] == {}
    assert all("timeout-minutes" in job for job in workflow["jobs"].values())
    assert all(re.search("@[0-9a-f]{40}$", step["uses"]) for step in steps if "uses" in step)
    assert [step for step in steps if "${{" in step.get("run", "")] == []


def test_workflow_names_the_commands_and_the_artifact_that_exist():
    text = (WORKFLOWS / "nightly.yml").read_text()
    commands = {c.name or c.callback.__name__ for c in nightly.app.registered_commands}
    assert set(re.findall(r"bin/kindlab nightly (\w+)", text)) == commands - {"lint"}
    assert f"name: {previous.ARTIFACT}\n" in text


def test_images_are_cached_after_a_failed_cell_too_and_pull_requests_find_the_defaults():
    def cache_steps(file, job):
        steps = yaml.safe_load((WORKFLOWS / file).read_text())["jobs"][job]["steps"]
        return [step for step in steps if step.get("uses", "").startswith("actions/cache")]

    restore, save = cache_steps("nightly.yml", "cell")
    (borrow,) = cache_steps("test.yml", "test")

    assert "!cancelled()" in save["if"]
    assert restore["with"]["path"] == save["with"]["path"] == borrow["with"]["path"]
    line = "${{ matrix.cell.kubernetes || matrix.cell.name }}"
    default = restore["with"]["restore-keys"].replace(line, Pins().defaults.kubernetes)
    assert borrow["with"]["restore-keys"] == default
