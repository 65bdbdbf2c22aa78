"""Which experiments a change touches."""

import pytest

from kindlab.lessons.text import fingerprint_of

ANCHORS = f"""\
file = "one.md"
[anchors]
red = [{{ quote = "Roses are red." }}]
blue = [{{ fingerprint = "{fingerprint_of("Violets are blue.")}" }}]
"""


def claims(*names, more="", needs=()):
    tests = [f'@claim("It holds.", needs={[*needs]})\ndef test_{name}(): pass\n' for name in names]
    return f"from kindlab import claim\n{more}\n" + "".join(tests)


FILES = {
    "kindlab.toml": 'lessons = "texts"\n[needs.db]\nmanifests = ["db.yaml"]\n',
    "labs/one/test_colours.py": claims("red", "blue"),
    "labs/one/test_data.py": claims("data", more='FILE = "../../data/a.json"', needs=["db"]),
    "labs/one/lesson.toml": ANCHORS,
    "labs/two/test_other.py": claims("other", more="from .helper import X"),
    "labs/two/helper.py": "from shared.first import X",
    "labs/shared/first.py": "from .second import X",
    "labs/shared/second.py": "X = 1",
    "texts/one.md": "Roses are red.\n\nViolets are blue.\n\nSugar is sweet.\n",
    **dict.fromkeys(["db.yaml", "data/a.json", "manifests/two/a.yaml", "labs/conftest.py"], ""),
}
CASES = {
    "a test file": ({"labs/one/test_colours.py": ("holds", "is so")}, "red blue"),
    "a helper": ({"labs/one/lesson.py": ""}, "red blue data"),
    "a lab's conftest": ({"labs/two/conftest.py": ""}, "other"),
    "the labs' conftest": ({"labs/conftest.py": None}, "red blue data other"),
    "an import's import": ({"labs/shared/second.py": "X = 2"}, "other"),
    "what none imports": ({"labs/shared/third.py": "", "labs/one/tasks/a.py": ""}, ""),
    "deleted manifests": ({"manifests/two/a.yaml": None}, "other"),
    "a file that it names": ({"data/a.json": "{}"}, "data"),
    "a need": ({"db.yaml": "new"}, "data"),
    "a passage": ({"texts/one.md": ("blue", "purple")}, "blue"),
    "other words": ({"texts/one.md": "New.\n\nRoses are\nred. Violets are blue.\n"}, ""),
    "a deleted lesson": ({"texts/one.md": None}, "red blue"),
    "a renamed lesson": ({"texts/one.md": None, "texts/new.md": FILES["texts/one.md"]}, ""),
    "an anchor": ({"labs/one/lesson.toml": ("Roses are red", "Sugar is sweet")}, "red"),
}


@pytest.fixture(autouse=True)
def _labs_can_be_imported(repo, monkeypatch):
    monkeypatch.syspath_prepend(repo.root / "labs")


@pytest.mark.full
@pytest.mark.parametrize(("edit", "touched"), CASES.values(), ids=CASES.keys())
def test_a_course_of_labs(repo, edit, touched):
    repo.commit(FILES)
    assert repo.touched_by(edit) == set(touched.split())


def test_a_passage_that_comes_back(repo):
    repo.commit(FILES | {"texts/one.md": "Roses are red.\n"})
    assert repo.touched_by({"texts/one.md": FILES["texts/one.md"]}) == {"blue"}
