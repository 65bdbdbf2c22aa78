"""The learner's cluster, found the way kubectl finds it."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from kindlab.drive.api import Api, ApiRefusal
from kindlab.errors import EnvironmentFailure, UsageError, suggest

_GET_ONE = "Name yours with --kubeconfig and --context, or get a cluster with `kindlab up`."


@dataclass(frozen=True)
class Connection:
    files: tuple[Path, ...]
    context: str
    entry: dict[str, Any]  # the context's cluster, user and namespace
    scratch: Path

    @classmethod
    def find(cls, kubeconfig: Path | None, context: str | None, scratch: Path) -> "Connection":
        if kubeconfig and not kubeconfig.is_file():
            raise UsageError(f"--kubeconfig {kubeconfig} is not a file.", _GET_ONE)
        listed = (os.environ.get("KUBECONFIG") or "~/.kube/config").split(os.pathsep)
        paths = [kubeconfig] if kubeconfig else [Path(text).expanduser() for text in listed]
        files = tuple(path.resolve() for path in paths if path.is_file())
        contexts: dict[str, Any] = {}
        for current, named in map(_contexts_in, files):
            context, contexts = context or current, named | contexts  # the first file wins
        if not context:
            raise EnvironmentFailure("No kubeconfig names a current context.", _GET_ONE)
        if context not in contexts:
            fix = suggest(context, contexts) if contexts else _GET_ONE
            raise UsageError(f"The kubeconfig has no context called {context!r}.", fix)
        return cls(files, context, contexts[context], scratch)

    @property
    def namespace(self) -> str:
        return str(self.entry.get("namespace") or "default")

    @cached_property
    def api(self) -> Api:
        """A connection that has answered."""
        api = Api(self.files, self.scratch, self.context)
        try:
            api.request("GET", "/version", timeouts=(3, 4))
        except ApiRefusal as refusal:
            raise self.explained(refusal) from None
        except EnvironmentFailure as failure:
            raise EnvironmentFailure(
                f"The context {self.context} cannot be reached. {failure.cause}",
                f"Start that cluster. Or: {_GET_ONE[0].lower()}{_GET_ONE[1:]}",
            ) from None
        return api

    @cached_property
    def reader(self) -> Api:
        return self.api.read_only()

    def is_kind(self) -> bool:
        """By its nodes, since anybody can call a context kind-something."""
        try:
            providers = [node.spec.get("providerID", "") for node in self.reader.all("nodes")]
        except ApiRefusal:
            return False
        return bool(providers) and all(provider.startswith("kind://") for provider in providers)

    def kubeconfig_for(self, namespace: str) -> str:
        """A KUBECONFIG that selects this context and that namespace, editing no file of theirs."""
        overlay = self.scratch / f"context-{namespace}"
        context = {"name": "kindlab", "context": {**self.entry, "namespace": namespace}}
        overlay.write_text(yaml.safe_dump({"current-context": "kindlab", "contexts": [context]}))
        return os.pathsep.join(map(str, (overlay, *self.files)))

    def explained(self, refusal: ApiRefusal) -> EnvironmentFailure:
        if refusal.status == 401:
            cause = f"The context {self.context} does not accept your credentials."
            return EnvironmentFailure(cause, "Log in again, or choose another --context.")
        if refusal.status == 403:
            cause = f"You lack a right in the context {self.context}: {refusal.message}"
            return EnvironmentFailure(cause, "Ask for it, or get a cluster with `kindlab up`.")
        return refusal


def _contexts_in(file: Path) -> tuple[str | None, dict[str, Any]]:
    try:
        config = yaml.safe_load(file.read_bytes()) or {}
        contexts = {entry["name"]: dict(entry["context"]) for entry in config.get("contexts") or []}
        return config.get("current-context"), contexts
    except (OSError, yaml.YAMLError, AttributeError, LookupError, TypeError, ValueError):
        # Not the parser's message, which would quote a line that may hold a key.
        raise UsageError(f"{file} cannot be read as a kubeconfig.", _GET_ONE) from None
