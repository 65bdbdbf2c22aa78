import os
import time
from itertools import count

import pytest

from kindlab.host import file_facts


@pytest.fixture
def file(tmp_path):
    (tmp_path / "program").write_text("one")
    return tmp_path / "program"


@pytest.fixture
def ask(file, tmp_path):
    """Returns how often it has had to find out."""
    times = count(1)
    return lambda: file_facts.remembered(file, tmp_path / "facts" / "a", lambda: str(next(times)))


@pytest.fixture
def settled(monkeypatch):
    monkeypatch.setattr(file_facts, "_SETTLED_SECONDS", -1)


def test_it_is_found_out_once(ask, settled):
    assert [ask(), ask()] == ["1", "1"]


def test_nothing_is_remembered_of_a_file_that_was_just_written(ask, monkeypatch):
    monkeypatch.setattr(file_facts, "_SETTLED_SECONDS", 3600)
    assert [ask(), ask()] == ["1", "2"]


def test_a_change_that_keeps_the_size_and_the_date_is_noticed(ask, file, settled):
    before = file.stat()
    ask()
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        file.write_text("two")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert ask() == "2"


def test_a_restart_counts_as_a_change(ask, settled, monkeypatch):
    ask()
    monkeypatch.setattr(time, "monotonic", lambda: -100)
    assert ask() == "2"


def test_a_note_that_is_cut_short_is_not_believed(ask, tmp_path, settled):
    ask()
    note = tmp_path / "facts" / "a"
    note.write_bytes(note.read_bytes()[:-2])
    assert ask() == "2"
