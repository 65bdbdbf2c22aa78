"""The little of GitHub that a night needs: its REST API, and a job's files and annotations."""

import base64
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, Literal

import requests

from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.host import network
from kindlab.host.network import shown
from kindlab.text.plain import printable

_PAGE = 100
_FIXES = {
    401: "Check GITHUB_TOKEN.",
    403: "Check the job's permissions, and the token's rate limit.",
    410: "Issues may be turned off in this repository, or the artifact has expired.",
}


@dataclass(frozen=True)
class GitHub:
    url: str
    token: str = field(repr=False)
    _client: network.Client = field(default_factory=network.Client, repr=False, compare=False)

    @classmethod
    def from_environment(cls) -> "GitHub":
        url = os.environ.get("GITHUB_API_URL") or "https://api.github.com"
        return cls(url.rstrip("/"), os.environ.get("GITHUB_TOKEN", "").strip())

    def get(self, path: str, **query: str | int) -> requests.Response:
        return network.retried(lambda: self._request("GET", path, params=query))

    def pages(self, path: str, key: str | None = None, **query: str) -> Iterator[Any]:
        for page in count(1):
            answer = self.get(path, per_page=_PAGE, page=page, **query).json()
            items = answer[key] if key else answer
            yield from items
            if len(items) < _PAGE:
                return

    def file(self, repository: str, path: str, tag: str) -> str:
        with self.understood():
            file = self.get(f"{repository}/contents/{path}", ref=tag).json()
            return base64.b64decode(file["content"]).decode()

    def send(self, method: str, path: str, body: Mapping[str, object]) -> Any:
        """Never repeated: a request whose answer was lost may have opened an issue."""
        return self._request(method, path, json=body).json()

    @contextmanager
    def understood(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError):
            raise EnvironmentFailure(
                f"{shown(self.url)} does not answer as GitHub's API does.",
                "Check GITHUB_API_URL, and any proxy.",
            ) from None

    def _request(self, method: str, path: str, **content: Any) -> requests.Response:
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
        # requests drops the token on a redirect to another host, such as an artifact's.
        headers |= {"Authorization": f"Bearer {self.token}"} if self.token else {}
        try:
            with self._client.request(self.url + path, headers, method, **content) as response:
                _ = response.content  # a body that is cut must fail this attempt
                return response
        except network.Refused as refused:
            fix = _FIXES.get(refused.response.status_code, "")
            raise EnvironmentFailure(refused.cause, fix) from None


@dataclass(frozen=True)
class WorkflowRun:
    github: GitHub
    repository: str
    id: str
    branch: str

    @classmethod
    def from_environment(cls, otherwise: str) -> "WorkflowRun":
        # GITHUB_API_URL too, so that a token is never sent to a host that nobody named.
        names = ("API_URL", "TOKEN", "REPOSITORY", "RUN_ID", "REF_NAME")
        values = {f"GITHUB_{name}": os.environ.get(f"GITHUB_{name}", "") for name in names}
        if unset := [name for name, value in values.items() if not value]:
            raise UsageError(f"This step of a workflow lacks {', '.join(unset)}.", otherwise)
        return cls(GitHub.from_environment(), *list(values.values())[2:])

    @property
    def url(self) -> str:
        server = os.environ.get("GITHUB_SERVER_URL") or "https://github.com"
        return f"{server}/{self.repository}/actions/runs/{self.id}"


def append(variable: Literal["GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"], text: str) -> None:
    if path := os.environ.get(variable):
        with Path(path).open("a", encoding="utf-8", errors="replace") as file:
            file.write(text)


def annotation(level: Literal["warning", "error"], text: str) -> str:
    """One line, which a runner also shows on the run's page."""
    line = printable(" ".join(text.split()))
    if os.environ.get("GITHUB_ACTIONS") == "true":
        return f"::{level}::{line.replace('%', '%25')}"
    return f"{level}: {line}"
