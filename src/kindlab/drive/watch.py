"""Every state of a set of objects, in the order in which the API server stored them.

Polling misses states that last a few milliseconds. A list and then a watch from the list's
resourceVersion miss none. That order holds within one kind only: two watches may lag each other.
"""

import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from kindlab.drive.api import Api, ApiRefusal
from kindlab.drive.credentials import LoginFailure
from kindlab.drive.objects import Fields, from_json
from kindlab.errors import EnvironmentFailure

# The server ends each request sooner than Api's read limit, so silence means a dead connection.
_REQUEST_SECONDS = 20
_ATTEMPTS = 8
_PAUSE = 0.05
_GONE = 410


class WatchExpired(EnvironmentFailure):
    """States were lost. Only a reader that can do without them may start a new watch."""

    def __init__(self, kind: str) -> None:
        super().__init__(
            f"The watch on {kind} fell so far behind that the API server forgot some changes.",
            "Run it again, on a machine that is less busy.",
        )


class _Dropped(Exception):
    pass


class Watch:
    """Lists when it is made. Iterating gives that list, then the whole list after each change."""

    def __init__(self, api: Api, kind: str, selector: str = "", fields: str = "") -> None:
        self._api, self._kind = api, kind
        self._selectors = {"labelSelector": selector} | (
            {"fieldSelector": fields} if fields else {}
        )
        listing = from_json(api.request("GET", self._path()))
        self._objects = {item.metadata.uid: item for item in listing.get("items") or []}
        self._version: str = listing.metadata.resourceVersion
        self._stopped = threading.Event()
        self._response: Any = None

    def __iter__(self) -> Iterator[list[Fields]]:
        yield list(self._objects.values())
        while not self._stopped.is_set():
            yield from self._until_progress()
            self._stopped.wait(_PAUSE)

    def stop(self) -> None:
        """Ends the iteration, from any thread, even while it waits for the server."""
        self._stopped.set()
        if (response := self._response) is not None:
            with suppress(OSError, RuntimeError, ValueError):  # it has just ended by itself
                response.shutdown()

    def _until_progress(self) -> Iterator[list[Fields]]:
        """Reconnects until a request ends well or brings something, so each outage counts anew."""
        start = self._version
        attempts = Retrying(
            retry=retry_if_exception_type(_Dropped),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=wait_exponential(_PAUSE),
            sleep=self._pause,
            reraise=True,
        )
        try:
            for attempt in attempts:
                try:
                    yield from self._one_request()
                    return
                except _Dropped:
                    if self._version != start:
                        return
                    with attempt:
                        raise
        except _Dropped as last:
            raise EnvironmentFailure(
                f"The watch on {self._kind} failed {_ATTEMPTS} times in a row. {last}",
                "Check that the cluster is still running.",
            ) from None

    def _one_request(self) -> Iterator[list[Fields]]:
        for event in self._events():
            item = event.object
            if event.type == "ERROR":
                if item.get("code") == _GONE:
                    raise WatchExpired(self._kind)
                raise _Dropped(item.get("message", ""))
            self._version = item.metadata.resourceVersion
            if event.type == "BOOKMARK":
                continue
            if event.type == "DELETED":
                self._objects.pop(item.metadata.uid, None)
            else:
                self._objects[item.metadata.uid] = item
            yield list(self._objects.values())

    def _events(self) -> Iterator[Fields]:
        try:
            yield from map(from_json, self._lines())
        except ApiRefusal as refusal:
            if refusal.status == _GONE:
                raise WatchExpired(self._kind) from None
            if refusal.status != 429 and refusal.status < 500:
                raise
            raise _Dropped(refusal.cause) from None
        except LoginFailure:
            raise  # another attempt would only prompt again
        except (EnvironmentFailure, ValueError) as failure:
            if not self._stopped.is_set():
                raise _Dropped(str(failure)) from None

    def _lines(self) -> Iterator[bytes]:
        """Whole lines only. An event that is cut short comes again after the reconnection."""
        if self._stopped.is_set():
            return
        path = self._path(
            watch="true",
            resourceVersion=self._version,
            allowWatchBookmarks="true",
            timeoutSeconds=str(_REQUEST_SECONDS),
        )
        with self._api.stream("GET", path) as response:
            self._response, unfinished = response, b""
            try:
                while not self._stopped.is_set() and (chunk := response.read1(1 << 16)):
                    *lines, unfinished = (unfinished + chunk).split(b"\n")
                    yield from filter(None, lines)
            finally:
                self._response = None
                response.close()
                response.release_conn()

    def _pause(self, seconds: float) -> None:
        self._stopped.wait(seconds)

    def _path(self, **query: str) -> str:
        return f"{self._api.path(self._kind)}?{urlencode(self._selectors | query)}"
