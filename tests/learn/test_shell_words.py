"""A learner's command is split as bash would split it, or else is unreadable."""

import pytest
from support.commands import run

from kindlab.learn import Unreadable, shell_words


@pytest.mark.parametrize(
    "text",
    [
        "helm install a  b",
        """--set-json 'a={"b":[1,2]}' -n="x y"'z' "" ''""",
        r"""a\ b a\,b "c\"d\$e\\f\g" 'h\i' .\j""",
        r"--set annotations.example\.com/nom=x 'a'\''b' \'",
        "a \\\n  b c\\\nd 'e\\\nf' \"g\\\nh\"",
        "a#b c # it's a comment",
        "env[0].value=debug ^41.0.0 =41.6.1 41.6.1 -1 a=b == {a} [x]",
        "'l\u2019été $HOME `id`' \"a\nb\" ;",
    ],
)
def test_the_words_are_those_of_bash(text):
    printed = run(["bash", "-fc", f"printf '%s\\0' {text}"]).stdout

    assert shell_words(text) == printed.split("\0")[:-1]


@pytest.mark.parametrize(
    "text", ["$ a -b", "# first\na -b\n", "a \\ -b", "a ` -b", "a `\n  -b", "a \\\r\n  -b"]
)
def test_a_prompt_and_the_marks_of_continued_lines_are_dropped(text):
    assert shell_words(text) == ["a", "-b"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((f"a {word}", "only a shell") for word in ("$b", '"${b}"', "$(b)", "`b`", "<(b)")),
        *((f"a {word}", "only a shell") for word in ("b={c,d}", "{1..3}", "$'b'", "$((1))")),
        *((f"a{joint}b", "several commands") for joint in ("; ", " && ", " || ", " & ", "\n")),
        *((f"a {mark} b", "a pipe or a redirection") for mark in ("|", ">", "2>", "<")),
        ("a 'b", "not matched"),
        ("a\u00a0b", "U+00A0"),
        ("a \x00", "U+0000"),
        ("a " * 6000, "more than 10000"),
    ],
    ids=lambda value: ascii(value[:16]),
)
def test_what_needs_a_shell_is_unreadable(text, cause):
    with pytest.raises(Unreadable) as raised:
        shell_words(text)

    assert cause in raised.value.found
