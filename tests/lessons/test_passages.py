"""Finding a passage again, after what is no change and after what is."""

import textwrap
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kindlab.errors import UsageError
from kindlab.lessons.text import LessonText

FRENCH = "Un Pod démarre vite. Il s'arrête après dix secondes ; personne ne le relance. C'est tout."
JAPANESE = "ポッドはすぐに起動します。十秒たつと止まり、誰も起動し直しません。それだけです。"
COMMAND = "kubectl diff -f wanted.yaml"
LESSON = f"Titre\n\n{FRENCH}\n\n{JAPANESE}\n\n{COMMAND}\nkubectl get pods\n"


def anchored(words, text=LESSON, name="lesson.txt"):
    (passage,) = LessonText(name, text).with_words(words)
    return passage


def lines_of(passage, text, name="lesson.txt"):
    return [found.line for found in LessonText(name, text).find(passage.fingerprint)]


@pytest.mark.parametrize(
    ("words", "line", "text"),
    [
        ("dix secondes", 3, "Il s'arrête après dix secondes ; personne ne le relance."),
        ("Un Pod ... relance", 3, FRENCH.removesuffix(" C'est tout.")),
        ("十秒", 5, "十秒たつと止まり、誰も起動し直しません。"),
        ("wanted", 7, COMMAND),
    ],
)
def test_a_few_words_stand_for_their_whole_sentences(words, line, text):
    assert (anchored(words).line, anchored(words).text) == (line, text)


@settings(derandomize=True, database=None, max_examples=40, deadline=None)
@given(width=st.integers(4, 100), indent=st.sampled_from(["", "  ", "\t"]), turned=st.booleans())
def test_rewrapping_and_moving_are_no_change(width, indent, turned):
    paragraphs = [textwrap.indent(textwrap.fill(it, width), indent) for it in (FRENCH, JAPANESE)]
    text = "\n\n".join([COMMAND, *(reversed(paragraphs) if turned else paragraphs)])

    assert [len(lines_of(anchored(it), text)) for it in ("dix", "十秒", "wanted")] == [1, 1, 1]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: unicodedata.normalize("NFD", text).encode(),
        lambda text: text.replace(" ;", "\u202f;").replace("\n", "  \n").rstrip().encode(),
    ],
    ids=["windows", "old-mac", "decomposed", "spaces"],
)
def test_how_a_file_is_saved_is_no_change(saved, tmp_path):
    (tmp_path / "lesson.txt").write_bytes(saved(LESSON))
    lesson = LessonText.read(tmp_path / "lesson.txt", "lesson.txt")

    found = [lesson.find(anchored(it).fingerprint) for it in ("dix", "十秒", "wanted")]

    assert [[passage.line for passage in each] for each in found] == [[3], [5], [7]]


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("dix", "cinq", "dix"),
        ("Il s'arrête", "Parfois, Il s'arrête", "dix"),
        ("relance.", "relance, ou presque.", "dix"),
        ("十秒", "普通は十秒", "十秒"),
        (COMMAND, f"{COMMAND} -n shop", "wanted"),
        (COMMAND, f"{COMMAND} \\\n  -n shop", "wanted"),
        (COMMAND, f"sudo {COMMAND}", "wanted"),
        (f"{COMMAND}\n", "", "wanted"),
        ("C'est tout.", "Voilà.", None),
    ],
)
def test_an_edit_changes_its_own_passage_and_no_other(old, new, changed):
    edited = LESSON.replace(old, new)

    gone = [it for it in ("vite", "dix", "十秒", "wanted") if not lines_of(anchored(it), edited)]

    assert gone == ([changed] if changed else [])


@pytest.mark.parametrize("name", ["lesson.txt", "lesson.md"])
def test_a_sentence_is_taken_whole_from_wrapped_text(name):
    passage = anchored("personne", f"Titre\n\n{textwrap.fill(FRENCH, 44)}\n", name)

    assert passage.text == "Il s'arrête après dix secondes ; personne ne le relance."
    assert lines_of(passage, LESSON, name) == [3]


def test_a_list_may_be_renumbered_and_a_quotation_rewrapped():
    before = "1. A pod starts.\n2. It stops\n\n> Nobody starts it\n> again.\n"
    after = "> Nobody\n> starts it again.\n\n- It stops\n- A pod starts.\n"

    found = [lines_of(anchored(it, before, "a.md"), after, "a.md") for it in ("pod", "stops", "No")]

    assert found == [[5], [4], [1]]


def test_a_passage_that_stands_twice_is_refused():
    lesson = LessonText("lesson.txt", f"{LESSON}\n{COMMAND}\n")

    with pytest.raises(UsageError, match="stands on lines 7, 10"):
        lesson.check_unique(lesson.on_lines(7, 7))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (FRENCH.encode("latin-1"), "not UTF-8"),
        ("plain".encode("utf-16-le"), "not UTF-8"),
        (b"x" * 600_000, "larger than the limit"),
    ],
    ids=["latin-1", "utf-16", "large"],
)
def test_a_lesson_that_cannot_be_read_is_never_taken_for_a_changed_one(content, words, tmp_path):
    (tmp_path / "lesson.txt").write_bytes(content)

    with pytest.raises(UsageError, match=words):
        LessonText.read(tmp_path / "lesson.txt", "lesson.txt")
