"""One way in which a live object differs from its declaration, and how it is put into words."""

import json
import os
from dataclasses import dataclass
from typing import Any, Literal

HIDDEN = "(hidden)"
_WIDTH = 100

Change = Literal["changed", "removed", "added"]
Excuse = Literal["autoscaler", "server", "program", "ignored"]
EXCUSES: dict[Excuse, str] = {
    "autoscaler": "an autoscaler's doing",
    "server": "the server stored Helm's write that way",
    "program": "taken for a controller's doing",
    "ignored": "ignored",
}


@dataclass(frozen=True)
class Difference:
    change: Change
    path: str
    declared: Any
    live: Any
    by: list[str]
    excuse: Excuse | None = None  # why it is not drift
    ignored_by: tuple[str, ...] = ()  # the rules that match it

    def __str__(self) -> str:
        by = f" (by {', '.join(self.by)})" if self.by else ""
        declared, live = _excerpts(_spelled(self.declared), _spelled(self.live))
        return f"{self.path}: declared {declared}, live {live}{by}"


def _spelled(value: Any) -> str:
    if value is None or value is HIDDEN:
        return value or "nothing"
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _excerpts(*texts: str) -> list[str]:
    """Long values are shown from just before where they part."""
    is_long = max(map(len, texts)) > _WIDTH
    shared = len(os.path.commonprefix(texts))  # noqa: RUF071 (these are no paths)
    start = max(shared - 20, 0) if is_long else 0
    end = start + _WIDTH
    return ["..." * (start > 0) + text[start:end] + "..." * (len(text) > end) for text in texts]
