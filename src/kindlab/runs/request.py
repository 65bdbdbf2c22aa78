"""What is asked of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kindlab.settings import as_flags


@dataclass(frozen=True)
class Request:
    """Each field is an option of `kindlab run`."""

    selection: Sequence[str] = ()
    settings: Mapping[str, object] = field(default_factory=dict)  # as typed: {"helm": "4.1.0"}
    labs: str | None = None
    changed: str | None = None
    report: Path | None = None
    cell: str | None = None
    canary: bool = False
    shard: str | None = None
    shuffle: int | None = None
    strict: bool = False
    allow_blocked: Sequence[str] = ()
    controls: bool = False
    update: bool = False
    record_known: bool = False
    jobs: int | None = None
    json: bool = False
    keyword: str | None = None
    exit_first: bool = False
    lf: bool = False
    pdb: bool = False
    junitxml: Path | None = None
    assume: Sequence[str] = ()  # NAME=VERSION, which the `versions` fixture gives, whatever runs

    def arguments(self) -> list[str]:
        """Those that ask `kindlab run` for it."""
        unlike_their_flags = {"selection", "settings", "shuffle", "keyword", "exit_first"}
        own = {name: it for name, it in vars(self).items() if name not in unlike_their_flags}
        return [*as_flags({**self.settings, **own}), *self.ordering(), "--", *self.selection]

    def ordering(self) -> list[str]:
        """Which claims run and in what order, in flags that `kindlab run` and pytest share."""
        return [
            *([] if self.shuffle is None else [f"--shuffle={self.shuffle}"]),
            *(["-k", self.keyword] if self.keyword else []),
            *(["-x"] if self.exit_first else []),
        ]
