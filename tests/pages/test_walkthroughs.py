"""The built-in course's own pages, as far as that takes no cluster."""

import sys
import zipfile
from pathlib import Path

import pytest
from support.commands import kindlab, run
from support.pages import planned

from kindlab.course.course import load
from kindlab.pages.library import Library

ROOT = Path(__file__).parents[2]
IDS = [f"walkthroughs/{lab}.md" for lab in ("helm-drift", "helm-install", "rollouts")]


def listed(*names, **options):
    return [claim["id"] for claim in kindlab("list", *names, "--json", **options).json()["claims"]]


@pytest.mark.parametrize("folder", [ROOT, ROOT / "walkthroughs", ROOT.parent])
def test_their_ids_are_the_same_from_any_folder(folder):
    assert listed("walkthroughs", cwd=folder) == IDS


def test_wheel_has_them_with_their_files(tmp_path):
    run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    options = {"cwd": tmp_path, "env": {"PYTHONPATH": tmp_path / "site"}}

    claims = kindlab("list", "walkthroughs", "--json", **options).json()["claims"]

    assert [Path(claim["file"]) for claim in claims] == [tmp_path / "site/kindlab" / i for i in IDS]
    assert kindlab("plan", "--json", **options).json() == kindlab("plan", "--json").json()


def test_other_labs_and_folders_do_not_get_them(course):
    course.write('@claim("It holds.")\ndef test_it(helm):\n    assert helm("version")')

    assert listed("--labs", course.labs, cwd=course.root) == ["demo/it"]
    assert course.kindlab("list", "docs").status == 2


def test_only_the_plugins_command_is_left_out():
    library = Library(load())

    steps = [step for path in library.listed for step in library.plan(path).steps]

    assert [step.command[:9] for step in steps if step.action == "skip"] == ["helm diff"]


def test_they_use_the_pinned_images_and_anybodys_page_gets_its_own(tmp_path):
    library = Library(load())
    other = planned(tmp_path, "~~~sh\nkubectl run web --image=nginx:1.30-alpine\n~~~")

    def images(page):
        return [need for need in library.claim(page).all_needs if need.startswith("page-image:")]

    assert [images(library.plan(path)) for path in library.listed] == [[], [], []]
    assert images(other) == ["page-image:nginx:1.30-alpine"]
