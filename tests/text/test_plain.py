import json

import pytest

from kindlab.text.plain import json_text, printable


@pytest.mark.parametrize(
    ("text", "active"),
    [
        ("::error file=a::forged", "::error"),
        ("ok\n  ::stop-commands::x", "::stop"),
        ("said ##[error]forged", "##["),
        ("a\u202eb", "\u202e"),
        ("a\u2066b", "\u2066"),
        ("a\rb", "\r"),
    ],
)
def test_text_can_neither_command_a_workflow_nor_reorder_a_line(text, active):
    assert active not in printable(text)
    assert printable(printable(text)) == printable(text)


@pytest.mark.parametrize("text", ["[::1]:80", "test_a.py::test_b", "## [a] heading", "どう\tôi\n"])
def test_harmless_text_is_kept(text):
    assert printable(text) == text


def test_json_is_harmless_and_reads_back_the_same():
    written = json_text({"said": (said := "##[error]\u202e\n::error::")})

    assert ("##[" in written, "\u202e" in written, "\n::" in written) == (False, False, False)
    assert json.loads(written) == {"said": said}
