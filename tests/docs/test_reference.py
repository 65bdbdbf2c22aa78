"""The reference says what the code does."""

from dataclasses import dataclass

import pytest
from support.commands import kindlab
from support.manual import ROOT, code_spans

from docgen import course_file
from docgen.pages import FOLDER, generated
from kindlab.course.course import load
from kindlab.course.needs import BUILT_IN


def test_generated_pages_are_current():
    stale = [name for name, text in generated().items() if (FOLDER / name).read_text() != text]
    assert stale == [], "Run scripts/reference"


def test_claims_page_is_current():
    listed = kindlab("list", "--markdown", env={"KINDLAB_LABS": None}).stdout
    assert (FOLDER / "claims.md").read_text() == listed, "Run scripts/reference"


@dataclass
class HalfDescribed:
    colour: str = "blue"
    """What it looks like."""
    size: int = 1


def test_a_key_without_a_description_is_refused(monkeypatch):
    monkeypatch.setattr(course_file, "Declaration", HalfDescribed)
    with pytest.raises(LookupError, match=r"HalfDescribed: \['size'\]"):
        list(course_file.page())


def test_every_need_is_listed():
    needs = {*BUILT_IN, *load().needs.declared} - {"helm"}  # which no claim has to ask for
    assert needs - set(code_spans(ROOT / "docs/reference/needs.md")) == set()
