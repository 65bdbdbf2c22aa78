"""What a lab's Python code can use, from its signatures and docstrings."""

import inspect
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import kindlab
from docgen.text import field_docstrings, table
from kindlab import learn, testing
from kindlab.plugin import FIXTURE_PLUGINS

_FIXTURES = """\
# Fixtures

An [experiment](../guides/experiments.md) gets a fixture by naming it as a parameter. The
fixtures from `argocd` on belong to the [bundled add-ons](needs.md#bundled-add-ons).
"""
_EXPORTS = """\
# What a lab imports

A lab imports only from `kindlab` and `kindlab.learn`, and the tests of its tasks use
`kindlab.testing`. The guides to [experiments](../guides/experiments.md) and
[tasks](../guides/tasks.md) show them at work.
"""
# The members that are meant for labs. The classes have others, which only kindlab itself uses.
_MEMBERS = {
    "Api": "get find all pods within",
    "ArgoCD": "name project application sync refresh start_sync outcome log application_set "
    "refresh_set applications register_cluster running_in",
    "ChartFile": "path version app_version overrides",
    "ChartRepository": "url publish archive stop",
    "Demo": "__call__ show write copy given",
    "Evidence": "note figure",
    "GitServer": "commit",
    "Helm": "fails background template manifest status history",
    "InstallContext": "kubectl helm shell api wait course",
    "Internet": "fetch json",
    "Job": "send finish",
    "Kubectl": "fails background get apply patch http",
    "Learner": "folder namespace start check solve write types",
    "Nodes": "control_plane workers stop start",
    "OciRegistry": "url push",
    "Output": "stdout stderr status seconds json documents",
    "Shell": "__call__ write folder env",
    "Timeline": "states desired most_desired fewest_available bounds seconds pod_states most_pods",
    "Wait": "until holds ready_pods exists gone condition observed",
    "Work": "namespace facts get release revisions api folder answers start_again offline_helm "
    "helm_setting addon scratch chart chart_overrides bundle pinned_chart_version "
    "pinned_bundle_version",
    "Workshop": "helm kubectl shell wait manifests helm_major hand_over",
}


def fixtures_page() -> Iterator[str]:
    yield _FIXTURES
    for plugin in FIXTURE_PLUGINS:
        for name, fixture in _fixtures_of(import_module(plugin)):
            yield f"## `{name}`\n"
            yield f"{_docstring(fixture)}\n"
            if kind := _class_in(inspect.signature(fixture).return_annotation):
                yield _members(kind)
    yield "## What commands return\n"
    yield "A command that has ended is an `Output`.\n"
    yield _members(kindlab.Output)
    yield "`with helm.background(...) as job:` gives a `Job`. Leaving the block stops it.\n"
    yield _members(kindlab.Job)


def exports_page() -> Iterator[str]:
    yield _EXPORTS
    for module in (kindlab, learn, testing):
        yield f"## `{module.__name__}`\n"
        named = {name: _imported(module, name) for name in module.__all__}
        yield table(["Name", "Meaning"], (_export(name, it) for name, it in named.items()))
        for name, export in named.items():
            if name in _MEMBERS:
                yield f"### `{name}`\n"
                yield _members(export)
        if module is kindlab:
            late = ", ".join(f"`{name}`" for name in kindlab._LAZY)
            yield f"`import *` leaves out these, so import them by name: {late}.\n"
            yield "### `InstallContext`\n"
            yield f"{_docstring(kindlab.InstallContext)}\n"
            yield _members(kindlab.InstallContext)


def _imported(module: Any, name: str) -> Any:
    """An export may be a module that is not loaded yet."""
    return getattr(module, name, None) or import_module(f"{module.__name__}.{name}")


def _is_fixture(thing: object) -> bool:
    return type(thing).__module__ == "_pytest.fixtures"


def _fixtures_of(module: Any) -> list[tuple[str, Any]]:
    return [(n, it) for n, it in vars(module).items() if _is_fixture(it) and not n.startswith("_")]


def _class_in(hint: Any) -> type | None:
    """The class that the experiment ends up with, as `Api` is of `Iterator[Api]`."""
    while getattr(hint, "__args__", None):
        hint = hint.__args__[-1]
    return hint if hint.__name__ in _MEMBERS else None


def _export(name: str, thing: Any) -> tuple[str, str]:
    if _is_fixture(thing):
        return f"`{name}`", f"A fixture. {_docstring(thing)}"
    is_made_by_labs = inspect.isclass(thing) and name not in _MEMBERS and "__init__" in vars(thing)
    is_called = inspect.isfunction(thing) or is_made_by_labs
    return f"`{name}{_parameters(thing) if is_called else ''}`", _docstring(thing)


def _members(kind: type) -> str:
    """Those with a docstring get a row each, and the others are only named."""
    of_fields, found = field_docstrings(kind), {}
    for name in _MEMBERS[kind.__name__].split():
        member = getattr(kind, name, None)
        if inspect.isfunction(member):
            call = (kind.__name__.lower() if name == "__call__" else f".{name}") + _parameters(
                member
            )
            found[f"`{call}`"] = _docstring(member)
        else:
            found[f"`.{name}`"] = of_fields.get(name) or _docstring(member)
    rows = [(member, meaning) for member, meaning in found.items() if meaning]
    others = ", ".join(member for member, meaning in found.items() if not meaning)
    if not rows:
        return f"It has {others}.\n"
    described = table([f"Of `{kind.__name__}`", "Meaning"], rows)
    return f"{described}\nIt also has {others}.\n" if others else described


def _parameters(function: Any) -> str:
    """Without their types, and with only those defaults that read the same on every machine."""

    def spelled(it: inspect.Parameter) -> str:
        stars = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}.get(it.kind.name, "")
        if it.default is it.empty:
            return stars + it.name
        is_plain = type(it.default) in {str, int, float, bool, type(None), tuple}
        return f"{it.name}={repr(it.default) if is_plain else '...'}"

    parameters = inspect.signature(function).parameters.values()
    return f"({', '.join(spelled(it) for it in parameters if it.name != 'self')})"


def _docstring(thing: Any) -> str:
    """Nothing for a plain value, or for a dataclass that only has the one that Python makes up."""
    text = "" if thing is None or isinstance(thing, int | float) else thing.__doc__ or ""
    is_made_up = inspect.isclass(thing) and text.startswith(f"{thing.__name__}(")
    return "" if is_made_up else inspect.cleandoc(text)
