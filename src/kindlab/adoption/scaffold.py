"""The files that `kindlab init` writes. It never replaces one."""

import os
from pathlib import Path

import jinja2
import tomlkit

from kindlab.adoption import patterns
from kindlab.adoption.survey import PROGRAMS, Survey
from kindlab.course.course import Course
from kindlab.errors import EnvironmentFailure
from kindlab.supply.pins import Pins

WORKFLOWS = Path(".github/workflows")
# GitHub has taken the braces for its own expressions.
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    variable_start_string="[[",
    variable_end_string="]]",
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
# TOML's strings are YAML's too.
_TEMPLATES.filters["quoted"] = lambda text: tomlkit.string(str(text)).as_string()


def course_file(found: Survey) -> str:
    return _TEMPLATES.get_template("kindlab.toml.jinja").render(
        patterns=patterns.pages(found),
        exclusions=patterns.exclude(found),
        programs=PROGRAMS,
        pins=Pins(),
    )


def workflow(name: str, package: str | None, course: Course, folder: Path = Path()) -> str:
    """`folder` is the course's, in its repository. With no package, it is kindlab's own."""
    return _TEMPLATES.get_template(f"{name}.yml.jinja").render(
        package=package,
        is_own=package is None,
        kubernetes=Pins(course=course).default_line("kubernetes"),
        folder=str(folder).replace("${{", "${{ '${{' }}") if folder.parts else "",
    )


def create(root: Path, name: Path, text: str) -> str:
    """Returns why it has not, if it has not."""
    for folder in reversed(name.parents[:-1]):
        if (root / folder).is_symlink() or (root / folder).is_file():
            return f"{folder} is {'a link' if (root / folder).is_symlink() else 'no folder'}"
    if os.path.lexists(path := root / name):
        return "it exists already"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8", errors="replace") as file:
            file.write(text)
    except OSError as error:
        fix = "Check that you may write there, and run `kindlab init` again."
        raise EnvironmentFailure(f"Cannot write {path}: {error.strerror}.", fix) from None
    return ""
