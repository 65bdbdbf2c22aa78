import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from kindlab.text.wrapping import wrap

JAPANESE = "プロジェクト「tenants」は、ここに挙げたリポジトリ（ひとつ以上）だけを許可します。" * 3  # noqa: RUF001


@pytest.mark.parametrize("width", range(20, 40))
def test_japanese_fills_its_lines_and_keeps_marks_with_their_words(width):
    lines = wrap(JAPANESE, width)
    assert "".join(lines) == JAPANESE
    assert all(width - 11 <= cell_len(line) <= width for line in lines[:-1])
    assert not any(line[0] in "、。」）ェー" or line[-1] in "「（" for line in lines)  # noqa: RUF001


@settings(derandomize=True, database=None)
@given(st.lists(st.text("ab-/é", min_size=1, max_size=15), min_size=1), st.integers(5, 40))
def test_other_text_wraps_as_textwrap_does(words, width):
    text = " ".join(["A", *words])
    usual = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    assert wrap(text, width) == usual


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("Now run `helm get notes`.", ["Now run", "`helm get notes`."]),
        ("    kubectl get pods -A", ["    kubectl get pods -A"]),
        ("Combien de pods ?", ["Combien", "de pods ?"]),
        ("- one two three", ["- one two", "  three"]),
        ("one\n\ntwo", ["one", "", "two"]),
    ],
)
def test_what_belongs_together_stays_together(text, lines):
    assert wrap(text, 9) == lines
