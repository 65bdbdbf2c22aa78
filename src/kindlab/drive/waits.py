"""Waiting for a condition under a deadline. A wait that fails reports the last thing it saw."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_incrementing

from kindlab.drive.api import Api
from kindlab.drive.comparison import difference, shown
from kindlab.drive.evidence import Evidence
from kindlab.drive.failures import Absent, Mismatch
from kindlab.drive.objects import Fields, condition, is_ready, pod_state

_Seen = TypeVar("_Seen")
_UNSET: Any = object()
# Long, because it is only ever spent on a failure, and a busy machine must not cause one.
DEADLINE = 120
_HOPELESS = {"CrashLoopBackOff", "ErrImageNeverPull", "ImagePullBackOff", "InvalidImageName"}


class _NotYet(Exception):
    def __init__(self, seen: object) -> None:
        self.seen = seen


class Wait:
    def __init__(
        self,
        api: Api,
        evidence: Evidence | None = None,
        lost_since: Callable[[float], float] = lambda moment: 0,
    ) -> None:
        """`lost_since` gives the seconds since a moment for which the cluster was slow."""
        self._lost_since = lost_since
        self._api = api
        self._evidence = evidence or Evidence()

    def until(
        self,
        what: str,
        look: Callable[[], _Seen],
        *,
        equals: object = _UNSET,
        contains: object = _UNSET,
        within: float = DEADLINE,
    ) -> _Seen:
        """Looks until the sight equals or contains something, or, given neither, is true."""
        __tracebackhide__ = True
        expected, matches = _expectation(what, equals, contains)
        transcript, started = self._evidence.transcript, time.monotonic()
        earlier_steps = len(transcript)

        def attempt() -> _Seen:
            del transcript[earlier_steps:]  # only the last look is worth reading
            try:
                seen = look()
            except Absent as absent:
                raise _NotYet(absent) from None
            if not matches(seen):
                raise _NotYet(seen)
            return seen

        try:
            with self._evidence.awaiting(f"{what}: {expected}"):
                seen = Retrying(
                    retry=retry_if_exception_type(_NotYet),
                    stop=stop_after_delay(within),
                    wait=wait_incrementing(0.05, 0.05, 0.4),
                    reraise=True,
                )(attempt)
        except _NotYet as last:
            self._evidence.note(f"waited in vain until {what}")
            expired = f"Waited {within:g} s until {what}"
            raise _mismatch(expired, expected, equals, last.seen) from None
        self._evidence.note(f"waited {time.monotonic() - started:.1f} s until {what}")
        return seen

    def holds(
        self,
        what: str,
        look: Callable[[], object],
        *,
        seconds: float,
        equals: object = _UNSET,
        contains: object = _UNSET,
    ) -> None:
        """Shows that nothing happens: every look during that time must match."""
        __tracebackhide__ = True
        expected, matches = _expectation(what, equals, contains)
        began = time.monotonic()
        self._evidence.has_held = True

        def held_to_the_end() -> bool:
            # While the cluster stands still nothing can happen, so that time shows nothing.
            held = time.monotonic() - began
            is_last = held >= seconds and held - self._lost_since(began) >= seconds
            try:
                seen = look()
            except Absent as absent:
                raise Mismatch(f"It ceased to hold that {what}", expected, str(absent)) from None
            if not matches(seen):
                raise _mismatch(f"It ceased to hold that {what}", expected, equals, seen)
            return is_last

        with self._evidence.awaiting("the time to pass"):
            self.until(f"it had held for {seconds:g} s that {what}", held_to_the_end, within=1e6)

    def ready_pods(self, count: int, selector: str = "") -> list[Fields]:
        """Until exactly that many pods exist and all are ready. A hopeless pod ends it early."""
        __tracebackhide__ = True
        what, pods = f"{count} pod(s) {selector and selector + ' '}are ready", list[Fields]()

        def states() -> list[str]:
            pods[:] = self._api.pods(selector)
            seen = ["ready" if is_ready(pod) else pod_state(pod) for pod in pods]
            if _HOPELESS.intersection(seen):
                raise Mismatch(f"Gave up waiting until {what}", repr(["ready"] * count), repr(seen))
            return seen

        self.until(what, states, equals=["ready"] * count)
        return pods

    def exists(self, kind: str, name: str) -> Fields:
        __tracebackhide__ = True
        return self.until(f"{kind} {name} exists", lambda: self._api.get(kind, name))

    def gone(self, kind: str, name: str) -> None:
        __tracebackhide__ = True

        def remains() -> object:
            return (found := self._api.find(kind, name)) and found.metadata

        self.until(f"{kind} {name} is gone", remains, equals=None)

    def condition(self, kind: str, name: str, type_: str, status: str = "True") -> Fields:
        __tracebackhide__ = True
        found = Fields()

        def look() -> str:
            found.clear()
            found.update(condition(self._api.get(kind, name), type_))
            return status if found.status == status else f"{found.status}: {found.get('message')}"

        self.until(f"{kind} {name} has {type_}={status}", look, equals=status)
        return found

    def observed(self, kind: str, name: str) -> Fields:
        """Until the controller has seen the latest change, after which its silence is an answer."""
        __tracebackhide__ = True
        generation = self._api.get(kind, name).metadata.generation
        self.until(
            f"the controller has observed {kind} {name}",
            lambda: self._api.get(kind, name).status.observedGeneration >= generation,
        )
        return self._api.get(kind, name)


def _mismatch(what: str, expected: str, equals: object, seen: object) -> Mismatch:
    if isinstance(seen, Absent):
        return Mismatch(what, expected, str(seen))
    return Mismatch(what, expected, shown(seen), difference(equals, seen))


def _expectation(what: str, equals: object, contains: object) -> tuple[str, Callable[[Any], bool]]:
    if equals is not _UNSET:
        return shown(equals), lambda seen: bool(seen == equals)
    if contains is not _UNSET:
        return f"something containing {shown(contains)}", lambda seen: contains in seen
    return what, bool
