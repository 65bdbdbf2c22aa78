"""What a need has put into a cluster, and from what, as noted in the cluster's folder."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from kindlab.host import files


class Made(NamedTuple):
    kind: str  # as kubectl prints it: deployment.apps
    name: str
    namespace: str | None

    @classmethod
    def of(cls, api_version: str, kind: str, name: str, namespace: str) -> Self:
        full_kind = f"{kind.lower()}.{api_version.rpartition('/')[0]}".rstrip(".")
        return cls(full_kind, name, None if namespace == "-" else namespace)


@dataclass(frozen=True)
class Receipt:
    inputs: str = ""  # their fingerprint, once the need has been ready
    made: list[Made] = field(default_factory=list)

    @classmethod
    def read(cls, folder: Path, need: str) -> Self:
        """One that is lost or damaged only costs another installation."""
        try:
            stored = json.loads((folder / f"need-{need}.json").read_bytes())
            return cls(stored["inputs"], [Made(*each) for each in stored["made"]])
        except (OSError, ValueError, LookupError, TypeError):
            return cls()

    def write(self, folder: Path, need: str) -> None:
        files.replace(folder / f"need-{need}.json", json.dumps(vars(self)))


def discard_all(folder: Path) -> None:
    """Every need will be installed anew."""
    for file in folder.glob("need-*.json"):
        file.unlink()


def covers(folder: Path, name: str, released_from: str | None = None) -> bool:
    """Whether a need made the cluster-scoped object of that name, or has a release there."""
    needs = (file.stem.removeprefix("need-") for file in folder.glob("need-*.json"))
    return any(
        (made.name, made.namespace) == (name, None)
        or (made.name.startswith("sh.helm.release.") and made.namespace == released_from)
        for need in needs
        for made in Receipt.read(folder, need).made
    )
