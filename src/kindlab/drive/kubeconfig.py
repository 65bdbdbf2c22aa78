"""Reads and merges kubeconfig files by kubectl's rules.

The official Python client has a loader too, but it drops what it does not know. With it, `as:` is
ignored and a failed login becomes an anonymous one, so that requests go out as the wrong user.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from kindlab.errors import EnvironmentFailure

Entry = dict[str, Any]

_FILES = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_CLUSTER = {
    **dict.fromkeys(("server", "proxy-url", "tls-server-name"), str),
    **dict.fromkeys(("certificate-authority", "certificate-authority-data"), str),
    "insecure-skip-tls-verify": bool,
    "extensions": [{"name": str}],
}
_USER = {
    **dict.fromkeys(("client-certificate", "client-certificate-data"), str),
    **dict.fromkeys(("client-key", "client-key-data"), str),
    **dict.fromkeys(("token", "tokenFile", "username", "password", "as", "as-uid"), str),
    "as-groups": [str],
    "as-user-extra": {...: [str]},
    "auth-provider": {"name": str, "config": {...: str}},
    "exec": {
        **dict.fromkeys(("apiVersion", "command", "installHint", "interactiveMode"), str),
        "args": [str],
        "env": [{"name": str, "value": str}],
        "provideClusterInfo": bool,
    },
}
_CONTEXT = dict.fromkeys(("cluster", "user", "namespace"), str)
# The type of each field that is used. `...` stands for any key.
_SHAPE = {
    **dict.fromkeys(("apiVersion", "kind", "current-context"), str),
    "clusters": [{"name": str, "cluster": _CLUSTER}],
    "users": [{"name": str, "user": _USER}],
    "contexts": [{"name": str, "context": _CONTEXT}],
}
_TYPE_NAMES = {str: "text", bool: "true or false", list: "a list", dict: "a mapping"}


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """To kubectl, a name such as 2026-01-31 is text."""


_Loader.add_constructor("tag:yaml.org,2002:timestamp", yaml.SafeLoader.construct_yaml_str)


class BadKubeconfig(EnvironmentFailure):
    """Its message never quotes a value, since that may be a key."""


class UnreadableKubeconfig(BadKubeconfig):
    def __init__(self, file: Path, problem: str) -> None:
        super().__init__(f"{file} cannot be read as a kubeconfig: {problem}.")
        self.file, self.problem = file, problem


@dataclass
class Kubeconfig:
    """Entries by name, with absolute paths, and without the fields that are null."""

    current_context: str = ""
    clusters: dict[str, Entry] = field(default_factory=dict)
    users: dict[str, Entry] = field(default_factory=dict)
    contexts: dict[str, Entry] = field(default_factory=dict)

    def cluster_and_user(self, context: str | None = None) -> tuple[Entry, Entry]:
        """A user that is not defined has no credentials, which is no error to kubectl either."""
        name = context or self.current_context
        if (entry := self.contexts.get(name)) is None:
            raise BadKubeconfig(f"The kubeconfig has no context called {name!r}.")
        cluster = self.clusters.get(cluster_name := entry.get("cluster", ""), {})
        if not cluster.get("server"):
            raise BadKubeconfig(f"The kubeconfig has no server for the cluster {cluster_name!r}.")
        return cluster, self.users.get(entry.get("user", ""), {})


def default_files() -> list[Path]:
    listed = os.environ.get("KUBECONFIG")
    if not listed:
        return [Path.home() / ".kube" / "config"]
    return [Path(text) for text in dict.fromkeys(listed.split(os.pathsep)) if text]


def load(files: Sequence[Path]) -> Kubeconfig:
    """The first file that has an entry of some name gives all of it. A missing file is skipped."""
    merged = Kubeconfig()
    for file in files:
        try:
            _add(merged, _document(file.read_bytes()), file.absolute().parent)
        except FileNotFoundError:
            continue
        except OSError as error:
            raise UnreadableKubeconfig(file, str(error.strerror).lower()) from None
        except ValueError as problem:
            raise UnreadableKubeconfig(file, str(problem)) from None
    return merged


def read_as(shape: dict[Any, Any], text: bytes) -> Entry:
    """The first document of that YAML or JSON. It raises ValueError if a field's type is wrong."""
    try:
        document = next(yaml.load_all(text, _Loader), None)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise ValueError(f"it is not valid YAML{where}") from None
    checked: Entry = _checked({} if document is None else document, shape, "")
    return checked


def _document(text: bytes) -> Entry:
    document = read_as(_SHAPE, text)
    for key, expected in (("kind", "Config"), ("apiVersion", "v1")):
        if (document.get(key) or expected) != expected:
            raise ValueError(f"its {key} is not {expected}")
    return document


def _checked(value: Any, shape: Any, path: str) -> Any:
    expected = shape if isinstance(shape, type) else type(shape)
    if not isinstance(value, expected):
        raise ValueError(f"{path.lstrip('.') or 'it'} must be {_TYPE_NAMES[expected]}")
    if isinstance(value, list):
        return [_checked(item, shape[0], f"{path}[{n}]") for n, item in enumerate(value)]
    if isinstance(value, dict):
        fields = {str(key): item for key, item in value.items() if item is not None}
        for key, item in fields.items():
            if inner := shape.get(key, shape.get(...)):
                fields[key] = _checked(item, inner, f"{path}.{key}")
        return fields
    return value


def _add(merged: Kubeconfig, document: Entry, folder: Path) -> None:
    merged.current_context = merged.current_context or document.get("current-context", "")
    sections = {"cluster": merged.clusters, "user": merged.users, "context": merged.contexts}
    for kind, known in sections.items():
        seen = set()
        for item in document.get(f"{kind}s", []):
            if (name := item.get("name", "")) in seen:
                raise ValueError(f"two {kind}s are called {name!r}")
            seen.add(name)
            entry = item.get(kind, {})
            known.setdefault(name, entry if kind == "context" else _anchored(entry, folder))


def _anchored(entry: Entry, folder: Path) -> Entry:
    """A relative path starts at its own file's folder. A bare command is left to the PATH."""
    for key in _FILES:
        if entry.get(key) and isinstance(entry[key], str):
            entry[key] = os.path.normpath(folder / entry[key])
    if isinstance(plugin := entry.get("exec"), dict) and "/" in str(plugin.get("command")):
        plugin["command"] = os.path.normpath(folder / plugin["command"])
    return entry
