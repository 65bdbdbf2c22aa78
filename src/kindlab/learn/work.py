"""What a check may look at: the learner's files and answers, and their cluster, read-only."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kindlab.drive import releases
from kindlab.drive.api import Api, ApiRefusal
from kindlab.drive.objects import Fields
from kindlab.learn import answers
from kindlab.learn.answers import Answers
from kindlab.learn.folder import Folder
from kindlab.learn.task import Task, Unsolved
from kindlab.text.plain import some_of
from kindlab.text.translation import tr

if TYPE_CHECKING:
    from kindlab.learn.offline_helm import OfflineHelm
    from kindlab.supply.artifacts import Chart
    from kindlab.supply.supplier import Supplier


@dataclass
class Work:
    """What a check may look at. `get` and `release` fail the check if the thing is missing."""

    task: Task
    folder: Folder
    """The learner's folder. `read(name)` gives a YAML file, in which a value may have any type."""
    namespace: str
    """The namespace in use, which `--namespace` can change."""
    facts: Mapping[str, str]
    """What the task's scene returned."""
    _reader: Callable[[], Api]
    _supplier: Callable[[], "Supplier"]
    scratch: Path
    """A private folder, which goes when the command ends."""
    _command: Callable[[str, str], str]  # spells one of kindlab's, with the learner's flags

    @cached_property
    def api(self) -> Api:
        """Reads the cluster with `get`, `find`, `all` and `pods`."""
        return self._reader().within(self.namespace)

    @cached_property
    def answers(self) -> Answers:
        """`text_of(key)` is an answer as it was spelled, and `quote_of(key)` adds key and line."""
        return answers.of(self.task, self.folder)

    @property
    def supplier(self) -> "Supplier":
        """The pins and the cache. For a check it is offline."""
        return self._supplier()

    @property
    def offline_helm(self) -> "OfflineHelm":
        """The real Helm, with no cluster and no network.

        `ask(*words)` returns its `stdout`, `stderr` and `refusal`. It does not screen a learner's
        words for you.
        """
        from kindlab.learn.offline_helm import OfflineHelm  # most checks can spare its imports

        return OfflineHelm(self.supplier, self.scratch)

    def addon(self, name: str) -> Any:
        """The module with which a bundled add-on judges work."""
        return import_module(f"kindlab.addons.{name}.grading")

    @property
    def helm_setting(self) -> str:
        """The Helm that the learner asked for, such as "3" or "3.19.0", or "" if they did not."""
        return (self.supplier.settings.helm or "").removeprefix("v")

    @property
    def start_again(self) -> str:
        """Advice for a learner who has spoilt the task's scene."""
        finish, start = (self._command(verb, self.task.id) for verb in ("finish", "start"))
        return tr("Start again: `{finish}`, then `{start}`.", finish=finish, start=start)

    def get(self, kind: str, name: str, look: str = "") -> Fields:
        """An object that the task calls for."""
        if (found := self.api.find(kind, name)) is None:
            raise self._missing(
                tr(
                    "the {kind} {name} in the namespace {namespace}",
                    kind=kind,
                    name=name,
                    namespace=self.namespace,
                ),
                self._namespaces_with(kind, name=name),
                look or tr("`kubectl get {kind} -A` lists those that there are.", kind=kind),
            )
        return found

    def revisions(self, name: str) -> list[Fields]:
        """The stored revisions of a Helm release, oldest first, or none if it is missing."""
        return releases.revisions(self.api, name)

    def release(self, name: str) -> list[Fields]:
        """The stored revisions of a Helm release that the task calls for, oldest first."""
        if not (revisions := self.revisions(name)):
            raise self._missing(
                tr(
                    "the release {name} in the namespace {namespace}",
                    name=name,
                    namespace=self.namespace,
                ),
                self._namespaces_with(*releases.STORES, selector=f"owner=helm,name={name}"),
                tr("`helm list -A` lists those that there are."),
            )
        return revisions

    def chart(self, name: str) -> "Chart":
        """A pinned chart, with `archive`, `version`, `app_version` and `is_pinned`.

        A check never downloads one, and gets an `EnvironmentFailure` if it is not at hand.
        """
        return self.supplier.chart(name)

    def chart_overrides(self, name: str) -> tuple[str, ...]:
        """Helm arguments that the image loaded for that chart calls for."""
        return self.supplier.chart_overrides(name)

    def bundle(self, name: str) -> list[Path]:
        """A pinned set of files, such as CRDs. A check never downloads these either."""
        return self.supplier.bundle(name)

    def pinned_chart_version(self, name: str) -> str:
        return self.supplier.pins.charts[name].version

    def pinned_bundle_version(self, name: str) -> str:
        return self.supplier.pins.bundles[name].version

    def _namespaces_with(self, *kinds: str, name: str = "", selector: str = "") -> list[str]:
        items: list[Fields] = []
        for kind in kinds:
            with suppress(ApiRefusal):  # they may have rights in their own namespace alone
                items += self.api.within(None).all(kind, selector, metadata_only=True)
        found = {it.metadata.get("namespace") for it in items if name in {"", it.metadata.name}}
        return sorted(found - {None, self.namespace})

    def _missing(self, expected: str, elsewhere: list[str], look: str) -> Unsolved:
        if not elsewhere:
            return Unsolved(expected, tr("none"), look)
        found = tr("none there, but one in: {namespaces}", namespaces=some_of(elsewhere))
        move = tr("Without `-n {namespace}`, a command goes to another.", namespace=self.namespace)
        return Unsolved(expected, found, f"{look} {move}")
