"""The learner's cluster: the one that kubectl would use, or else the one that `up` made."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from kindlab.cluster import user_kubeconfig
from kindlab.cluster.records import Cluster
from kindlab.drive.api import Api, ApiRefusal
from kindlab.drive.credentials import LoginFailure
from kindlab.drive.kubeconfig import (
    BadKubeconfig,
    Kubeconfig,
    UnreadableKubeconfig,
    default_files,
    load,
)
from kindlab.errors import EnvironmentFailure, UsageError, suggest
from kindlab.settings import Settings
from kindlab.text.translation import tr


@dataclass(frozen=True)
class Connection:
    files: tuple[Path, ...]
    context: str
    entry: dict[str, Any]  # the context's cluster, user and namespace
    scratch: Path
    settings: Settings | None = None  # for the cache; by default, those of the environment
    found: Cluster | None = None  # the cluster of `up`, if no kubeconfig of theirs led to it

    @classmethod
    def find(
        cls,
        kubeconfig: Path | None,
        context: str | None,
        scratch: Path,
        settings: Settings | None = None,
    ) -> "Connection":
        if kubeconfig and (kubeconfig.is_dir() or not kubeconfig.exists()):
            raise UsageError(tr("--kubeconfig {file} is not a file.", file=kubeconfig), _get_one())
        files = _rereadable([kubeconfig] if kubeconfig else default_files(), scratch)
        config, found = _read(files), None
        context = context or config.current_context or None
        if context in config.contexts:
            return cls(files, context, config.contexts[context], scratch, settings)

        settings = settings or Settings.load()
        # A current context that is not defined is still their choice.
        if not kubeconfig and context != config.current_context:
            found = _chosen_by(context, settings)
        if not found:
            raise _no_context(context, config, settings)
        files = (user_kubeconfig.copy_for_people(found),)
        config = _read(files)
        if (context := context or config.current_context) not in config.contexts:
            raise _no_context(context, config, settings)
        return cls(files, context, config.contexts[context], scratch, settings, found)

    @property
    def namespace(self) -> str:
        return str(self.entry.get("namespace") or "default")

    @cached_property
    def api(self) -> Api:
        """A connection that has answered."""
        try:
            api = Api(self.files, self.scratch, self.context)
            api.request("GET", "/version", timeouts=(3, 4))
        except ApiRefusal as refusal:
            raise self.explained(refusal) from None
        except EnvironmentFailure as failure:
            raise self._unusable(failure) from None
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
            return EnvironmentFailure(
                tr("The context {context} does not accept your credentials.", context=self.context),
                tr("Log in again, or choose another --context."),
            )
        if refusal.status == 403:
            return EnvironmentFailure(
                tr(
                    "You lack a right in the context {context}: {reason}",
                    context=self.context,
                    reason=refusal.message,
                ),
                tr("Ask for it, or get a cluster with `kindlab up`."),
            )
        return refusal

    def _unusable(self, failure: EnvironmentFailure) -> EnvironmentFailure:
        settings = self.settings or Settings.load()
        kept = user_kubeconfig.made_by_up(settings.cache)
        same = next((each for each in kept if _same_server(self, each)), None)
        others = _offers([each for each in kept if each != same])
        values = {"context": self.context, "reason": failure.cause}
        if isinstance(failure, BadKubeconfig | LoginFailure):
            cause = tr("The context {context} cannot be used. {reason}", **values)
            fix = failure.fix or tr("Correct it in {files}.", files=", ".join(map(str, self.files)))
            return EnvironmentFailure(cause, "\n".join([fix, *others]))
        cause = tr("The context {context} cannot be reached. {reason}", **values)
        if same and not failure.fix:
            command = settings.command("up", same.name)
            return EnvironmentFailure(cause, tr("Start it again with: {command}", command=command))
        fix = failure.fix or tr("Start that cluster, or choose another one.")
        return EnvironmentFailure(cause, "\n".join([fix, *(others or [_get_one()])]))


def _get_one() -> str:
    return tr("Name yours with --kubeconfig and --context, or get a cluster with `kindlab up`.")


def _rereadable(paths: Sequence[Path], scratch: Path) -> tuple[Path, ...]:
    """Those that exist. A pipe, as in `--kubeconfig <(...)`, can be read only once."""
    files = []
    for number, path in enumerate(paths):
        if path.is_fifo():
            files.append(scratch / f"kubeconfig-{number}")
            if text := path.read_bytes():
                files[-1].write_bytes(text)
        elif path.exists():
            files.append(path.absolute())  # a link stays one, as its relative paths start at it
    return tuple(files)


def _read(files: Sequence[Path]) -> Kubeconfig:
    try:
        return load(files)
    except UnreadableKubeconfig as bad:
        cause = tr(
            "{file} cannot be read as a kubeconfig: {problem}.", file=bad.file, problem=bad.problem
        )
        raise UsageError(cause, _get_one()) from None


def _chosen_by(context: str | None, settings: Settings) -> Cluster | None:
    """The cluster of `up` that was asked for, else the only one, else that of the default name."""
    kept = {each.name: each for each in user_kubeconfig.made_by_up(settings.cache)}
    if context:
        return next((each for name, each in kept.items() if context == f"kind-{name}"), None)
    only = next(iter(kept)) if len(kept) == 1 else None
    return kept.get(settings.cluster_name or only or user_kubeconfig.DEFAULT_NAME)


def _no_context(context: str | None, config: Kubeconfig, settings: Settings) -> Exception:
    offers = _offers(user_kubeconfig.made_by_up(settings.cache))
    if not context:
        cause = tr("No kubeconfig names a current context.")
        return EnvironmentFailure(cause, "\n".join(offers) or _get_one())
    cause = tr("The kubeconfig has no context called {context}.", context=repr(context))
    fixes = [suggest(context, config.contexts), *offers] if config.contexts else offers
    return UsageError(cause, "\n".join(fixes) or _get_one())


def _offers(clusters: list[Cluster]) -> list[str]:
    lines = []
    for cluster in clusters:
        lines.append(
            tr("To use the cluster {name}, which `kindlab up` made, type:", name=cluster.name)
        )
        lines += [f"  {line}" for line in user_kubeconfig.exports(cluster)]
    return lines


def _same_server(connection: Connection, cluster: Cluster) -> bool:
    """Not by the context's name, which an earlier cluster of that name had too."""
    try:
        theirs, _ = load(connection.files).cluster_and_user(connection.context)
        ours, _ = load([cluster.kubeconfig]).cluster_and_user()
    except BadKubeconfig:
        return False
    return bool(theirs["server"] == ours["server"])
