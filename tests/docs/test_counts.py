"""Each count that the manual quotes is the real one, and each measured figure has one home."""

import re
from collections import Counter
from types import SimpleNamespace

import pytest
from support.labs import built_in_claims, listed_claims
from support.manual import PAGES, ROOT

from benchmarks import injection
from kindlab.learn.task import find
from kindlab.lessons import folder
from kindlab.pages.plan.planner import MOST_STEPS
from kindlab.pages.read.page_file import MOST_BYTES
from kindlab.supply.pins import Pins

WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
NUMBER = rf"\b(\d[\d,]*|{'|'.join(WORDS)})"
MANUAL = " ".join(" ".join(page.read_text() for page in PAGES).split())


def quoted(phrase):
    """The numbers that stand for N in that phrase, anywhere in the manual."""
    said = re.findall(re.sub(r"\bN\b", lambda _: NUMBER, phrase), MANUAL, re.IGNORECASE)
    return {WORDS.index(it.lower()) if it.isalpha() else int(it.replace(",", "")) for it in said}


def files(pattern):
    return len(list(ROOT.glob(pattern)))


def claims_in(pattern):
    return sum(file.read_text().count("@claim(") for file in ROOT.glob(pattern))


def tasks(*names):
    return find(ROOT / "labs", names)


def errata():
    listed = (claim["errata"] for claim in listed_claims() if claim["errata"])
    return Counter(min(erratum["severity"] for erratum in each) for each in listed)


COUNTS = {
    "(?:all|the) N (?:built-in |Python )?claims(?! that)": lambda: len(built_in_claims()),
    "N show errors that": lambda: errata()["error"],
    "N show minor mistakes": lambda: errata()["minor"],
    "N (?:built-in lessons|lessons on Helm)": lambda: files("labs/*/lesson.toml"),
    "N walk-through": lambda: files("walkthroughs/*.md"),
    "all N tasks": lambda: len(tasks()),
    r"\d of N done": lambda: len(tasks("rollouts")),
    "answer its N questions": lambda: len(tasks("rollouts/replicaset")[0].questions),
    "a course of N pages": lambda: files("examples/first-steps/lessons/*.md"),
    "a whole course of N claims": lambda: claims_in("examples/scheduling/labs/*/test_*.py"),
    "N true and": lambda: claims_in("benchmarks/labs/mixed/test_true.py"),
    "N false claims": lambda: claims_in("benchmarks/labs/mixed/test_false.py"),
    "one of N faults": lambda: len(injection.possible(SimpleNamespace(disk=True))),
    "N KB of UTF-8": lambda: MOST_BYTES >> 10,
    "UTF-8 and N steps": lambda: MOST_STEPS,
    "folder may hold N of them": lambda: folder._MOST_FILES,
}


@pytest.mark.parametrize("phrase", COUNTS)
def test_count_is_the_real_one(phrase):
    assert quoted(phrase) == {COUNTS[phrase]()}


def test_learners_guide_gives_each_labs_language():
    said = re.search(r"the language of its lesson\. (.*?)\.", MANUAL)[1]
    pairs = re.findall(r"\(`(\w+)`\) for ([^,]+)", said)

    told = {(lab, code) for code, labs in pairs for lab in re.findall(r"`(.+?)`", labs)}

    assert told == {(it.parts[-3], it.stem) for it in ROOT.glob("labs/*/words/*.po")}


def test_versions_are_the_pinned_ones():
    pins = Pins()
    lines = sorted(pins.nodes)

    assert f"Kubernetes {lines[0]} to {lines[-1]} are pinned" in MANUAL
    assert f"puts Argo CD {pins.bundles['argo-cd'].version} " in MANUAL


def measured(page, row):
    """The first figure of the table's row that begins so."""
    found = re.search(rf"^\| {row}[^|]*\| ([\d.]+) \|", (ROOT / page).read_text(), re.MULTILINE)
    return float(found[1])


def test_readme_rounds_the_measured_figures():
    set_up, course = (measured("docs/speed.md", row) for row in ("set-up", r"(?:all|the) \d+ "))
    run, of_all = (measured("docs/status.md", row) for row in ("Run and judged", "Commands"))

    assert quoted("set-up takes about N seconds") == {round(set_up, -1)}
    assert quoted("experiments take about N minutes") == {round(course / 60)}
    assert quoted("N in five were run") == {round(5 * run / of_all)}
