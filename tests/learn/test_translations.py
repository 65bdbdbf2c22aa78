"""Choosing a language, and noticing a translation that has gone stale."""

import json
import tomllib
from pathlib import Path

import pytest
from rich.cells import cell_len
from support.commands import kindlab

from kindlab.errors import UsageError
from kindlab.learn import catalogues, languages
from kindlab.resources import LABS
from kindlab.text.translation import tr, using

TASKS = """
from kindlab.learn import Question, expect, grade, task, tr, wording

ASKED = {"last": Question("The last?", "3", "Count again.")}

@task("Count", brief="Count to three.", hints=["In {namespace}."], questions=wording(ASKED))
def count(work):
    grade(work.answers, ASKED)
    expect(False, tr("{count} files", count=2), found="0", look="")
"""
LESSONS = sorted(LABS.glob("*/lesson.toml"))
FRENCH = {
    "Count": "Compter",
    "Count to three.": "Comptez jusqu'à trois.",
    "In {namespace}.": "Dans {namespace}.",
    "The last?": "Le dernier ?",
    "Count again.": "Recomptez.",
    "{count} files": "{count} fichiers",
}


def catalogue(translations):
    entries = [f'msgid "{text}"\nmsgstr "{french}"\n' for text, french in translations.items()]
    return "\n".join(['msgid ""\nmsgstr "Last-Translator: model-translated\\n"\n', *entries])


@pytest.fixture
def french(course, learn):
    course.write(TASKS, "demo/tasks.py")
    (file := course.labs / "demo/words/fr.po").parent.mkdir()
    file.write_text(catalogue(FRENCH), encoding="utf-8")
    return file


@pytest.mark.parametrize(
    ("asked", "variables", "code"),
    [
        (None, {"LANG": "fr_CA.UTF-8"}, "fr"),
        (None, {"LANG": "fr_FR", "LC_ALL": "C.UTF-8"}, "en"),
        (None, {"LANG": "en_US", "LC_MESSAGES": "vi_VN@x"}, "vi"),
        (None, {"LANGUAGE": "de:ja:en", "LANG": "fr"}, "ja"),
        (None, {"LANGUAGE": "en_GB:ja"}, "en"),
        (None, {"LANG": "POSIX"}, "en"),
        ("JA-jp", {"LANG": "fr"}, "ja"),
        ("de", {"LANG": "fr"}, "en"),
    ],
)
def test_the_flag_chooses_and_then_the_locale(monkeypatch, tmp_path, asked, variables, code):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.setenv(name, variables.get(name, ""))
    assert languages.choose(asked, tmp_path).code == code


def test_a_language_is_a_code(tmp_path):
    with pytest.raises(UsageError, match="names no language"):
        languages.choose("../*", tmp_path)


def test_a_value_stays_text():
    with using({"{a} {b} {c}": "{b} {a} {c}"}):
        assert tr("{a} {b} {c}", a="{b}", b=r"\1") == r"\1 {b} {c}"


@pytest.mark.usefixtures("french")
def test_briefs_questions_and_check_messages_are_translated(learn):
    started = learn("next", "--lang", "fr").text
    assert "demo/count: Compter Comptez jusqu'à trois." in started
    assert "traduits par un modèle" in started
    assert started.endswith(" --lang=fr")
    assert "# Le dernier ?" in (learn.folder / "answers.yaml").read_text(encoding="utf-8")
    (learn.folder / "answers.yaml").write_text("count: {last: 3}")
    (task,) = learn("check", "--json", LANGUAGE="fr").json()["tasks"]
    assert (task["status"], task["message"].split("\n")[0]) == ("failed", "Attendu : 2 fichiers")


def test_japanese_aligns_and_fits(learn):
    learn("solve", "write")
    lines = learn("check", "demo", "--lang", "ja", COLUMNS="50").stdout.splitlines()
    assert (
        len(
            {
                cell_len(line[: line.index("demo/")])
                for line in lines
                if line[:1].strip() and "demo/" in line
            }
        )
        == 1
    )
    assert max(map(cell_len, lines)) <= 50


def test_progress_cuts_no_japanese_title_short(tmp_path):
    done = {"passed_at": "2026-01-02T03:04:05Z", "by_solve": True}
    record = {"tasks": {"argocd-tenancy/write-sets": done}}
    (tmp_path / ".kindlab-progress.json").write_text(json.dumps(record))
    shown = kindlab(
        "progress", "argocd", "--lang", "ja", cwd=tmp_path, env={"COLUMNS": "80"}
    ).stdout
    assert "ApplicationSet" in shown
    assert ("…" in shown, max(map(cell_len, shown.splitlines())) <= 80) == (False, True)


def test_changed_english_shows_in_english_and_is_reported(learn, course, french):
    assert learn("translations").status == 0
    course.write(TASKS.replace("to three", "to four"), "demo/tasks.py")

    assert "Compter Count to four." in learn("start", "count", "--lang", "fr").text
    ran = learn("translations")
    assert "to translate: Count to four. unused: Count to three." in ran.text
    assert ran.status == 1

    assert learn("translations", "--update", "fr").status == 1
    assert '#, fuzzy\nmsgid "Count to four."\nmsgstr "Comptez' in french.read_text(encoding="utf-8")


def test_a_translation_with_other_placeholders_is_not_used(course, french):
    french.write_text(catalogue(FRENCH | {"{count} files": "{nombre} fichiers"}), encoding="utf-8")
    assert "{count} files" not in languages.choose("fr", course.labs).translations
    assert catalogues.staleness(french, list(FRENCH)).untranslated == ["{count} files"]


def test_a_catalogue_saved_on_windows_is_read(course, french):
    french.write_text(catalogue(FRENCH), encoding="utf-8-sig", newline="\r\n")
    assert FRENCH.items() <= languages.choose("fr", course.labs).translations.items()


@pytest.mark.parametrize("damage", [b"no catalogue\n", b"\xff\xfe"])
def test_a_damaged_catalogue_stops_its_maintainer_and_no_learner(course, french, damage):
    french.write_bytes(damage)
    assert "Count" not in languages.choose("fr", course.labs).translations
    with pytest.raises(UsageError, match=r"fr\.po cannot be read"):
        catalogues.staleness(french, [])


def test_a_text_that_is_put_together_is_refused(tmp_path):
    (tmp_path / "tasks.py").write_text('\ntr(f"{count} files")')
    with pytest.raises(UsageError, match=r"tasks\.py:2: this text is put together"):
        catalogues.texts_in(tmp_path)


def test_each_built_in_lab_is_current_in_its_lesson_s_language(tmp_path):
    ran = kindlab("translations", "--json", cwd=tmp_path)
    assert ran.status == 0, ran.text
    files = [Path(each["file"]) for each in ran.json()["catalogues"]]
    assert {(file.parents[1].name, file.stem) for file in files} == {
        *{("kindlab", code) for code in ("fr", "ja", "vi")},
        *{(it.parent.name, tomllib.loads(it.read_text())["file"].split(".")[1]) for it in LESSONS},
    }
    assert all(languages.MODEL_TRANSLATED in languages.read(it).last_translator for it in files)
