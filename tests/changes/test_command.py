"""`--changed` on the command line, and in reports."""

import json
from dataclasses import replace

import pytest
from support.commands import kindlab, stand_in

from kindlab.errors import UsageError
from kindlab.report import diff, files, merge
from kindlab.report.model import Changed, Report, Result, Shard

LAB = """
from kindlab import Control, claim

@claim("It holds.", control=Control("it does not", "assert not control"))
def test_NAME(control):
    assert not control
"""
PAGE = "```sh\nkubectl get pods\n```\n"


@pytest.fixture
def mixed(repo):
    labs = {f"labs/{it}/test_it.py": LAB.replace("NAME", it) for it in ("red", "blue", "green")}
    repo.commit({"kindlab.toml": 'pages = ["page.md"]', "page.md": PAGE, **labs})
    return repo


def test_with_nothing_touched_nothing_is_fetched_or_started(mixed, tmp_path, monkeypatch):
    for engine in ("docker", "podman"):
        stand_in(tmp_path / "bin", engine, f"touch {tmp_path / 'asked'}; exit 1")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    mixed.write({"README.md": "New."})
    report, cache = tmp_path / "report", tmp_path / "cache"

    ran = kindlab(
        *("run", "--changed=main", "--json", "--strict", "--offline", "--update"),
        *(f"--report={report}", f"--cache={cache}"),
    )

    assert ran.status == 0
    assert "touches nothing" in ran.text
    assert not (tmp_path / "asked").exists()
    assert ran.json() == json.loads((report / "report.json").read_text())
    (cell,) = files.read(report)
    assert (cell.claims, cell.not_run) == ([], [])
    assert cell.left_out == ["blue/blue", "green/green", "red/red", "page.md"]
    for name in ("report.md", "report.html", "junit.xml"):
        assert "green/green" in (report / name).read_text()
    assert "<failure" not in (report / "junit.xml").read_text()


@pytest.mark.full
@pytest.mark.usefixtures("offline")
@pytest.mark.parametrize(
    ("arguments", "run", "left_out"),
    [
        (
            ["-j2", "--strict", "--allow-blocked=page.md"],
            ["blue", "red"],
            ["green/green", "page.md"],
        ),
        (["red", "green"], ["red"], ["green/green"]),
        (["-k", "red or green"], ["red"], ["green/green", "page.md"]),
        (["-k", "green", "-j2"], [], ["green/green", "page.md"]),
        (["--controls"], ["blue", "red"], ["green/green"]),
        (["--shard=2/2"], ["red"], ["green/green", "page.md"]),
    ],
)
def test_it_combines_with_other_options(mixed, tmp_path, arguments, run, left_out):
    mixed.write({"labs/red/lesson.py": "", "labs/blue/test_it.py": ("holds", "is so")})

    ran = kindlab("run", "--changed=main", "--json", f"--report={tmp_path}", *arguments)

    assert ran.status == 0
    assert [claim["id"] for claim in ran.json()["claims"]] == [f"{it}/{it}" for it in run]
    assert ran.json()["changed"]["left_out"] == left_out
    assert "red/red: labs/red/lesson.py has changed" in ran.text


@pytest.mark.full
def test_a_file_that_cannot_be_loaded_is_never_left_out(mixed, tmp_path):
    mixed.write({"labs/red/test_it.py": ("def test", "def def test")})
    ran = kindlab("run", "--changed=main", f"--report={tmp_path}", "--offline")
    assert ran.status == 3
    assert "SyntaxError" in ran.text


@pytest.mark.full
def test_list_and_plan_show_the_selection(mixed):
    assert kindlab("plan", "--changed=main", "--json").json()["pages"] == []
    mixed.write({"page.md": PAGE * 2})
    assert "page.md: its own file has changed" in kindlab("plan", "--changed=main").text
    listed = kindlab("list", "--changed=main", "--json").json()
    assert [claim["id"] for claim in listed["claims"]] == [*listed["changed"]["touched"]]
    assert [*listed["changed"]["touched"]] == ["page.md"]


WHOLE = Report(
    {"helm": "4.0.0", "kubernetes": "1.34.0", "substitutions": []},
    claims=[Result(name, "confirmed") for name in ("lab/a", "lab/b")],
)
PART = Report(
    {"helm": "4.0.0", "substitutions": []},
    claims=WHOLE.claims[:1],
    changed=Changed("main", "abc", {"lab/a": "why"}, ["lab/b"]),
)


@pytest.mark.parametrize(("old", "new"), [(WHOLE, PART), (PART, WHOLE)])
def test_what_was_left_out_is_neither_missing_nor_new(old, new):
    found = diff.compare([old], [new])
    assert not any([found.worse, found.versions, *found.claims.values()])
    assert found.left_out == ["lab/b"]


def test_a_claim_that_has_gone_is_still_missing():
    found = diff.compare([WHOLE], [replace(PART, claims=[])])
    assert [change.id for change in found.claims[diff.Kind.MISSING]] == ["lab/a"]


def test_shards_keep_what_they_left_out_and_must_agree_on_it():
    first = replace(PART, shard=Shard(1, 2, ["lab/a"]))
    second = replace(PART, claims=[], shard=Shard(2, 2, ["lab/a"]))
    assert merge.merge([("1", first), ("2", second)])[0].left_out == ["lab/b"]
    with pytest.raises(UsageError, match="differ in what --changed left out"):
        merge.merge([("1", first), ("2", replace(second, changed=None))])
