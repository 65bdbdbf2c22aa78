"""The tutorials, typed as a reader would. Each command must print what its tutorial shows."""

import re
import shlex

import pytest
from support.commands import kindlab, run
from support.manual import ROOT, blocks

AUTHOR, CI = (ROOT / f"docs/tutorials/{name}.md" for name in ("author", "ci"))
(COLOURS,) = blocks(AUTHOR, "markdown")

pytestmark = [pytest.mark.cluster, pytest.mark.full, pytest.mark.xdist_group("pages")]


def without_times(text):
    return " ".join(re.sub(r"[\d.]+ s\b", "", text).split())


class Reader:
    def __init__(self, tutorial, lessons):
        self.folder, self.cluster = lessons.course.root, lessons.cluster["name"]
        self.to_type = re.split(r"^\$ ", "".join(blocks(tutorial, "console")), flags=re.M)[1:]
        self.git("init -b main")
        lessons.course.add("lessons/colours.md", COLOURS)

    def git(self, words):
        identity = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
        assert run(["git", *identity, *words.split()], cwd=self.folder).status == 0

    def types_next(self, count):
        """Returns the exit statuses."""
        return [self._types(*self.to_type.pop(0).splitlines()) for _ in range(count)]

    def _types(self, command, *shown):
        words = shlex.split(command.replace(" --cluster-name dev", ""))[1:]
        ran = kindlab(*words, cwd=self.folder, env={"KINDLAB_CLUSTER_NAME": self.cluster})
        printed = without_times(ran.text)
        assert [it for it in shown if it != "..." and without_times(it) not in printed] == []
        return ran.status


def test_author(lessons):
    reader = Reader(AUTHOR, lessons)
    assert reader.types_next(4) == [0, 0, 1, 1]

    page = reader.folder / "lessons/colours.md"
    page.write_text(page.read_text().replace(" --short", ""))

    assert (reader.types_next(1), reader.to_type) == ([0], [])


def test_ci(lessons):
    reader = Reader(CI, lessons)
    assert reader.types_next(2) == [0, 0]

    for words in ("add .", "commit -m known", "switch -c shapes"):
        reader.git(words)
    lessons.course.add("lessons/shapes.md", *blocks(CI, "markdown"))

    assert (reader.types_next(4), reader.to_type) == ([1, 0, 1, 1], [])
