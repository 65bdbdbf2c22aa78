import os

import pytest
from support.commands import Course, kept

from kindlab.host import network

# Those are the built-in course's lessons, and the tests' own courses must not read them.
os.environ.pop("KINDLAB_LESSONS", None)
# The tests match English, whatever the developer's locale.
os.environ["LANGUAGE"] = "en"
os.environ.pop("KINDLAB_LANG", None)


@pytest.fixture
def course(tmp_path):
    (tmp_path / "course").mkdir()
    return Course(tmp_path / "course")


@pytest.fixture
def pauses(monkeypatch):
    """The pauses between attempts on the network, which are noted and not taken."""
    monkeypatch.setattr(network, "sleep", (noted := []).append)
    return noted


@pytest.fixture(scope="session")
def kept_cluster():
    """A real cluster that tests share, and must not harm. scripts/test lends its own."""
    with kept("KINDLAB_TEST_CLUSTER") as cluster:
        yield cluster


@pytest.fixture(scope="session")
def helm_in_cache(tmp_path_factory):
    """The source from which the cache now holds Helm."""
    course = Course(tmp_path_factory.mktemp("warm"))
    course.write('@claim("Helm runs")\ndef test_helm(helm):\n    assert helm("version").stdout')
    ran = course.run()
    assert ran.status == 0, ran.text
    return course.report()["environment"]["sources"]


@pytest.fixture
def offline(helm_in_cache, monkeypatch):
    monkeypatch.setenv("KINDLAB_SOURCES", helm_in_cache)
    monkeypatch.setenv("KINDLAB_OFFLINE", "1")
