"""A cluster's folder in the cache. Any of it may be lost or damaged, and the cluster still be."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from kindlab.host import files


@dataclass(frozen=True)
class Cluster:
    name: str
    folder: Path

    @classmethod
    def within(cls, cache: Path, name: str) -> Self:
        return cls(name, cache / "clusters" / name)

    @property
    def kubeconfig(self) -> Path:
        return self.folder / "kubeconfig"

    @property
    def node(self) -> str:
        return f"{self.name}-control-plane"

    @property
    def workers(self) -> list[str]:
        """As kind names them."""
        try:
            count = int(self._workers_note.read_text())
        except (OSError, ValueError):
            return []
        return [f"{self.name}-worker{number + 1 if number else ''}" for number in range(count)]

    @property
    def nodes(self) -> list[str]:
        return [self.node, *self.workers]

    @property
    def kind(self) -> Path:
        """The kind that made the cluster, so that deleting it needs no source and no network."""
        return self.folder / "kind"

    @property
    def loan_note(self) -> Path:
        """While the maker of a temporary cluster holds a lock on this, other runs may use it."""
        return self.folder / "lent"

    @property
    def is_kept(self) -> bool:
        return self._kept_record.exists()

    @property
    def is_temporary(self) -> bool:
        """Only on evidence, since such a cluster is deleted unasked once its run has gone."""
        # Earlier releases left no note, but a cluster that never got a kubeconfig was never kept.
        never_came_up = self.kind.is_symlink() and not self.kubeconfig.exists()
        return not self.is_kept and (self._temporary_note.exists() or never_came_up)

    @property
    def record(self) -> dict[str, str]:
        """What a kept cluster was made with, as far as that can still be read."""
        try:
            stored = json.loads(self._kept_record.read_bytes())
            return {key: value for key, value in stored.items() if isinstance(value, str)}
        except (OSError, ValueError, AttributeError):
            return {}

    @property
    def kept_in(self) -> str | None:
        """The engine that holds it, if that is known."""
        return self.record.get("engine")

    def note_temporary(self) -> None:
        self._temporary_note.touch()

    def note_workers(self, count: int) -> None:
        if count != len(self.workers):
            files.replace(self._workers_note, str(count))

    def keep(self, record: dict[str, str]) -> None:
        files.replace(self._kept_record, json.dumps(record))
        self._temporary_note.unlink(missing_ok=True)

    @property
    def _kept_record(self) -> Path:
        return self.folder / "kept.json"

    @property
    def _workers_note(self) -> Path:
        return self.folder / "workers"

    @property
    def _temporary_note(self) -> Path:
        return self.folder / "temporary"
