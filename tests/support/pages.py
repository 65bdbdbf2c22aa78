"""Pages for tests. In their text, ~~~ stands for a fence of backticks."""

import textwrap

from kindlab.course.course import load
from kindlab.pages.library import Library


def markdown(text):
    return textwrap.dedent(text).lstrip("\n").replace("~~~", "```")


def planned(folder, text, name="page.md"):
    (folder / "kindlab.toml").touch()
    page = folder / name
    page.parent.mkdir(parents=True, exist_ok=True)
    page.write_bytes(text if isinstance(text, bytes) else markdown(text).encode())
    return Library(load(folder / "kindlab.toml")).plan(page)


class Lessons:
    """A course of pages, run on a kept cluster."""

    def __init__(self, course, cluster):
        self.course, self.cluster = course, cluster

    def add(self, name, text):
        self.course.add(name, markdown(text))

    def run(self, *args, **options):
        own = ["--report=report", "--cluster-name", self.cluster["name"]]
        return self.course.kindlab("run", *args, *own, **options)

    def results(self):
        return {result["id"]: result for result in self.course.report()["claims"]}

    def statuses(self, name="page.md"):
        return [step["status"] for step in self.results()[name]["steps"]]

    def steps(self, text, *args):
        self.add("page.md", text)
        self.ran = self.run("page.md", *args)
        return self.results()["page.md"]["steps"]

    def assert_true(self, text):
        steps = self.steps(text)
        wrong = [step for step in steps if step["status"] not in {"matched", "ran"}]
        assert (wrong, self.ran.status) == ([], 0), self.ran.stdout
        return steps
