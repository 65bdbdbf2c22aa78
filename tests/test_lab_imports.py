"""Labs see kindlab through two facades, so that everything behind them is free to move."""

import ast
import sys
from pathlib import Path

import pytest
from support.commands import run

import kindlab
import kindlab.learn
from kindlab.resources import LABS, MANIFESTS

EXPORTED = {
    "kindlab": {*kindlab.__all__, *kindlab._LAZY},
    "kindlab.learn": {*kindlab.learn.__all__},
}


def trespasses(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import():  # through a bare `import kindlab`, every module is within reach
                crosses = any(alias.name.partition(".")[0] == "kindlab" for alias in node.names)
            case ast.ImportFrom(level=0) if node.module.partition(".")[0] == "kindlab":
                crosses = not {alias.name for alias in node.names} <= EXPORTED.get(
                    node.module, set()
                )
            case ast.Attribute():
                crosses = node.attr in {"supplier", "_supplier"}
            case _:
                crosses = False
        if crosses:
            yield f"{node.lineno}: {ast.unparse(node)}"


def loaded_by(statement):
    ran = run([sys.executable, "-c", f"{statement}\nimport sys\nprint(*sys.modules)"])
    assert ran.status == 0, ran.text
    return set(ran.stdout.split())


@pytest.mark.parametrize("folder", [LABS, MANIFESTS / "new-lab"], ids=lambda folder: folder.name)
def test_labs_use_only_what_the_facades_export(folder):
    files = sorted(folder.rglob("*.py"))
    assert files
    assert [f"{file}:{found}" for file in files for found in trespasses(file.read_bytes())] == []


@pytest.mark.parametrize(
    "source",
    [
        "import kindlab.drive.api",
        "from kindlab import errors",
        "from kindlab.learn import yaml_file",
        "from kindlab.learn.steadiness import unproven",
        "def check(work):\n    from kindlab.drive import releases",
        "shop.supplier.pins",
    ],
)
def test_a_way_around_the_facades_is_noticed(source):
    assert list(trespasses(source))


@pytest.mark.parametrize("facade", EXPORTED)
def test_every_exported_name_can_be_imported(facade):
    loaded_by(f"from {facade} import {', '.join(EXPORTED[facade])}")


def test_type_checkers_see_the_same_lazy_names():
    tree = ast.parse(Path(kindlab.__file__).read_text())
    (typed,) = (node.body for node in tree.body if isinstance(node, ast.If))
    assert {alias.asname: line.module for line in typed for alias in line.names} == kindlab._LAZY


def test_a_mistyped_name_is_an_import_error():
    with pytest.raises(ImportError, match="Helms"):
        from kindlab import Helms  # noqa: F401


@pytest.mark.parametrize("statement", ["import kindlab", "from kindlab import *"])
def test_importing_kindlab_loads_nothing_heavy(statement):
    heavy = {*kindlab._LAZY.values(), "kindlab.learn", "kubernetes", "pytest", "requests"}
    assert loaded_by(statement) & heavy == set()
