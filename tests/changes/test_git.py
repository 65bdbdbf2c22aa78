"""Which files count as changed, and what is said where git cannot tell."""

import os
from pathlib import Path

import pytest

from kindlab.changes.change import Change
from kindlab.errors import EnvironmentFailure, UsageError


def changed(repo, ref="main"):
    return {str(path.relative_to(repo.root)) for path in Change(ref, repo.root).at(repo.root)}


def test_every_kind_of_change_since_the_merge_base_counts(repo):
    names = ["same", "theirs", "committed", "staged", "unstaged", "deleted", "old-name", "undone"]
    repo.commit({name: name for name in names} | {".gitignore": "*.log"})
    repo.git("switch", "--create", "work")
    repo.commit({"committed": "new", "undone": "new"})
    repo.git("switch", "main")
    repo.commit({"theirs": "new"})
    repo.git("switch", "work")
    repo.write({"staged": "new"})
    repo.git("add", "staged")
    repo.git("mv", "old-name", "new-name")
    repo.write({"unstaged": "new", "deleted": None, "new/untracked": "", "ignored.log": ""})
    repo.write({"same": "same", "undone": "undone"})

    assert changed(repo) == {
        *("committed", "staged", "unstaged", "deleted", "old-name", "new-name", "new/untracked")
    }


@pytest.mark.parametrize("is_tracked", [True, False])
def test_odd_names(repo, is_tracked):
    names = {"a b ", " c", "leçon/日本語.md", 'say "hi"', "line\nbreak\r", "-n", "*", "back\\slash"}
    names |= {os.fsdecode(b"latin-\xe9")} if os.uname().sysname == "Linux" else set()
    repo.commit({"first": ""})
    repo.write(dict.fromkeys(names, "text"))
    if is_tracked:
        repo.git("add", "--all")
    assert changed(repo) == names


def test_a_course_in_a_subfolder_even_from_a_hook(repo, monkeypatch):
    repo.commit({"course/a": "", "b": ""})
    repo.git("config", "diff.relative", "true")
    repo.write({"course/a": "new", "b": "new"})
    monkeypatch.setenv("GIT_DIR", ".git")
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert Change("main", repo.root / "course").at(repo.root) == [
        repo.root / "b",
        repo.root / "course/a",
    ]


def test_links_lead_to_what_has_changed(repo):
    links = {"one": "real/a", "two": "one", "folder": "real", "holder/inner": "../real/a"}
    links |= {"moved": "real/b", "still": "real/b", "circle": "circle", "holder/up": ".."}
    repo.commit({"real/a": "", "real/b": "", "other": ""} | {k: Path(v) for k, v in links.items()})
    repo.write({"real/a": "new", "moved": Path("other")})
    change = Change("main", repo.root)

    names = [*links, "folder/a", "folder/b", "holder"]
    found = {name: change.at(repo.root / name) for name in names if name != "holder/up"}

    assert {name for name in found if not found[name]} == {"still", "circle", "folder/b"}
    assert found["holder"] == [repo.root / "holder/inner"]


@pytest.mark.parametrize("ref", ["nope", "", "--output=x", "-h", "^main", "main..main", "main:a"])
def test_a_ref_that_is_no_commit(repo, ref):
    repo.commit({"a": ""})
    with pytest.raises(UsageError, match="git knows no such commit"):
        changed(repo, ref)
    assert changed(repo) == set()


def test_a_shallow_clone_is_told_how_to_get_its_history(repo):
    repo.commit({"a": ""})
    repo.git("switch", "--create", "work")
    repo.commit({"b": ""})
    repo.git("clone", "--depth=1", "--no-single-branch", repo.root.as_uri(), "../clone")
    clone = repo.root.with_name("clone")

    with pytest.raises(UsageError, match=r"(?s)shallow clone.*--unshallow.*fetch-depth: 0"):
        Change("origin/main", clone)
    with pytest.raises(UsageError, match=r"Did you mean origin/main\?"):
        Change("main", clone)
    with pytest.raises(UsageError, match="fetch-depth: 0"):
        Change("origin/other", clone)


def test_histories_with_nothing_in_common(repo):
    repo.commit({"a": ""})
    repo.git("switch", "--orphan", "work")
    with pytest.raises(UsageError, match="has no commit yet"):
        changed(repo)
    repo.commit({"b": ""})
    with pytest.raises(UsageError, match=r"no commit in common\."):
        changed(repo)


def test_no_repository_and_no_git(repo, monkeypatch):
    (elsewhere := repo.root.with_name("elsewhere")).mkdir()
    with pytest.raises(UsageError, match="needs a Git repository"):
        Change("main", elsewhere)
    monkeypatch.setenv("PATH", str(elsewhere))
    with pytest.raises(EnvironmentFailure, match="needs git, which is not on PATH"):
        changed(repo)
