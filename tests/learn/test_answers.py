"""answers.yaml as people really type it."""

from dataclasses import replace
from itertools import permutations

import pytest

from kindlab.learn import Question, Unreadable, Unsolved, answer_sheet, answers, grade, number
from kindlab.learn.folder import Folder
from kindlab.learn.task import Task

TASK = Task("demo/quiz", "Quiz", "", [], None, {"one": "First?", "two": "Second?"}, print)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture
def read(folder):
    def read(text):
        (folder.path / "answers.yaml").write_bytes(text.encode())
        return answers.of(TASK, folder)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "quiz:\n  one: 1\n  two: [2, b]\nother:\n  one: a: b\n",
        "other:\n  one: 'never closed\n\nquiz:\n  one: 1\n  two: [2, b]\n",
        "other:\n  x:3\n  y: 4\nquiz:\n  one: 1\n  two:\n  - 2\n  - b\n",
        "quiz:\n  one: 1  # sure\n  a stray remark\n  two: [2,\n    b]\n",
        "quiz:\n  one: 1\n    two: [2, b]\n",
        "quiz:\none: 1\ntwo: [2, b]\n",
        "quiz:\r\n\tone: 1\r\n\ttwo: [2, b]\r\n",
        "quiz:\n\u3000one:\u30001\n\u00a0\u00a0two:\u00a0[2, b]\n",
        "```yaml\nquiz:\n  one: 1\n  two: [2, b]\n```\n",
        "quiz:\n  one: 1\n  two: [2, b]\nquiz:\n  one:\n  two:\n",
        "{quiz: {one: 1, two: [2, b]}}",
        "quiz:\n  one: 1\n  two: [2, b]\n\n# demo/other: Other\nother:\n  one: a: b\n",
    ],
)
def test_a_slip_elsewhere_or_in_the_layout_spoils_no_answer(read, text):
    assert read(text) == {"one": 1, "two": [2, "b"]}


@pytest.mark.parametrize("answer", ["a: 0, b: 1", "`--it's`", "*", "@x", "- a: b: c", "50%: yes"])
def test_an_answer_that_is_not_yaml_comes_as_its_text(read, answer):
    given = read(f"# mine\nquiz:\n  one: {answer}  # I think\n  two: 1.20\n")
    assert (given["one"], given.text_of("two"), given.lines["one"]) == (answer, "1.20", 3)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("quiz:\n  one:1\n  two:2\n", "line 2: one:1\nAccepted: the key, a colon, a space"),
        ("quiz:\n  one: 1\n  two:2\n", "Type a plain colon and a space after two."),
        ("quiz:\n  one\uff1a1\n  two: 2\n", "Type a plain colon and a space after one."),
        ("quiz:\n  one: 1\n  two: [2\n", "answers.yaml, line 3"),
        ("{quiz: {one: 1", "Accepted: YAML"),
    ],
)
def test_what_cannot_be_read_is_said_with_its_line(read, text, said):
    with pytest.raises(Unreadable) as raised:
        read(text)
    assert str(raised.value).startswith("I could not read this: ")
    assert said in str(raised.value)


def test_a_quiz_tells_an_unreadable_answer_from_a_wrong_one(read):
    asked = {"one": Question("First?", "1", "Count.", also=["a single"], form=number())}
    grade(read("quiz: {one: une, two: x}"), asked)
    grade(read("quiz: {one: a single, two: x}"), asked)
    with pytest.raises(Unreadable, match=r"one: not 1 \(line 1\)\nAccepted: a whole number"):
        grade(read("quiz: {one: not 1, two: x}"), asked)
    with pytest.raises(Unsolved, match="Expected: another answer"):
        grade(read("quiz: {one: deux, two: x}"), asked)


def test_a_question_may_have_any_key(read):
    assert read("quiz: {one: 1, two: 2, text: 3, quoted: 4}").text == 3


@pytest.mark.parametrize(
    ("theirs", "after", "is_whole"),
    [
        ("quiz:\n  one: 9\n  two:\n", "quiz:\n  one: 9\n  two: 2\n", False),
        ("quiz:\n  one:  # hm\n  two: 2\n", 'quiz:\n  one: "é" # hm\n  two: 2\n', True),
        ("quiz:\n    two: 2", 'quiz:\n    # First?\n    one: "é"\n    two: 2', True),
        ("quiz:\n  one: a: b\n  two:\n", "quiz:\n  one: a: b\n  two: 2\n", False),
        ("quiz:\n  one:\n  - 9\n  two:\n", "quiz:\n  one:\n  - 9\n  two: 2\n", False),
        ("quiz: {one: , two: 2}", "quiz: {one: , two: 2}", False),
    ],
)
def test_a_solution_fills_the_blanks_and_nothing_else(folder, theirs, after, is_whole):
    (path := folder.path / "answers.yaml").write_text(theirs, encoding="utf-8")
    assert answer_sheet.lay_out(TASK, folder, {"one": "é", "two": 2}) == is_whole
    assert path.read_text(encoding="utf-8") == after


def test_questions_are_added_once_below_a_line_that_is_not_yaml(folder):
    (path := folder.path / "answers.yaml").write_text(theirs := "other:\n  one: a: b\n")
    assert [answer_sheet.lay_out(TASK, folder) for _ in range(2)] == [True, True]
    assert path.read_text() == f"{theirs}\n{answer_sheet.section_text(TASK, {})}"


@pytest.mark.parametrize("order", list(permutations("abc")), ids="".join)
@pytest.mark.parametrize(
    "above", ["", "mine:\n  not: YAML: at all\n"], ids=["alone", "below-a-slip"]
)
def test_sections_that_were_laid_out_together_are_solved_in_any_order(folder, order, above):
    (folder.path / "answers.yaml").write_text(above)
    tasks = {name: replace(TASK, id=f"demo/{name}") for name in "abc"}
    assert all(answer_sheet.lay_out(task, folder) for task in tasks.values())
    for name in order:
        assert answer_sheet.lay_out(tasks[name], folder, {"one": name, "two": [2]})
    assert [answers.of(task, folder) for task in tasks.values()] == [
        {"one": name, "two": [2]} for name in "abc"
    ]
