import shlex
from dataclasses import replace
from pathlib import Path

import pytest
from support.reports import cell, result

from kindlab.report.diff import compare
from kindlab.report.diff_views import as_markdown

WELL, BROKEN = (result("a", verdict, needs=["api"]) for verdict in ("confirmed", "broken"))


def commands(old, new):
    return [line.removeprefix("kindlab bisect ") for line in compare(old, new).bisect]


@pytest.mark.parametrize(("old", "new"), [("4.2.0", "4.10.0"), ("4.10.0", "4.2.0")])
def test_a_verdict_that_changes_with_a_version(old, new):
    diff = compare([cell(WELL, helm=old)], [cell(BROKEN, helm=new)])

    command = "kindlab bisect demo/a --helm 4.2.0..4.10.0 --kubernetes 1.34.3"
    assert f"```sh\n{command}\n```" in as_markdown(diff)


@pytest.mark.parametrize(
    "new",
    [
        cell(BROKEN),
        cell(WELL, helm="4.3.0"),
        cell(result("a", "error"), helm="4.3.0"),
        cell(result("a", "broken"), kubernetes="1.34.5"),  # it uses no cluster
    ],
)
def test_nothing_to_bisect(new):
    assert commands([cell(WELL)], [new]) == []


def test_two_versions_that_moved_are_searched_one_after_the_other():
    assert commands([cell(WELL)], [cell(BROKEN, helm="4.3.0", kubernetes="1.34.5")]) == [
        "demo/a --helm 4.2.0..4.3.0 --kubernetes 1.34.3",
        "demo/a --kubernetes 1.34.3..1.34.5 --helm 4.3.0",
    ]


def test_a_canary_is_set_against_the_pinned_cell_that_is_most_like_it():
    pinned = [
        cell(WELL, helm=h, kubernetes=k) for h in ("3.19.0", "4.2.0") for k in ("1.33.4", "1.34.3")
    ]
    line = cell(BROKEN, helm="3.19.0", kubernetes="1.35.0", canary=True)
    chart = cell(BROKEN, cell="Newest chart", canary=True)
    for each in [*pinned, line, chart]:
        each.environment["web_chart"] = "2.0.0" if each is chart else "1.0.0"

    assert commands([], [*pinned, line, chart]) == [
        "demo/a --kubernetes 1.34.3..1.35.0 --helm 3.19.0",
        "demo/a --chart web=1.0.0..2.0.0 --helm 4.2.0 --kubernetes 1.34.3",
    ]


def test_a_pages_name_stays_one_word_and_its_settings_come_along():
    name = "-it's $(a) page.md"
    steps = ([{"line": 1, "command": "helm", "status": it}] for it in ("matched", "differs"))
    rerun = shlex.join(["kindlab", "run", name, "--cache=/ci", f"--labs={Path.cwd() / 'my labs'}"])
    old, new = (replace(result("a", "broken"), id=name, steps=it, rerun=rerun) for it in steps)
    tonight = cell(new, helm="4.3.0")
    tonight.environment |= {"sources": "packages", "pace": "lesson"}

    (command,) = commands([cell(old)], [tonight])

    assert shlex.split(command) == [
        *(f"./{name}", "--helm", "4.2.0..4.3.0", "--kubernetes", "1.34.3"),
        *("--sources", "packages", "--pace", "lesson", "--labs", "my labs"),
    ]
