"""For how long a command that only reads is repeated.

While pods come and go there is reason to hope. Once the cluster is at rest, only what the API does
not show can still change, such as a log. That is waited for once after each write, and out of a
budget for the page, so that a stale page does not pay for it on every line.
"""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf

from kindlab.pages.plan.model import Step
from kindlab.pages.run.outcome import Outcome
from kindlab.pages.run.pacing import Pacer

_LONGEST, _BUDGET = 60, 30
_AT_REST, _AT_REST_INSIDE, _LEAST = 3, 15, 1
# A CronJob waits for the next minute, and the kubelet takes as long to refresh a mounted file.
_SLOW = 90
_SCHEDULES = re.compile(r"^cronjob\S* created", re.MULTILINE)
_REFRESHES = re.compile(r"^(?:configmap|secret)/\S+ (?:configured|patched|replaced)", re.MULTILINE)
# States that a pod reaches only after a while, though nothing is on its way.
_LATER = re.compile(
    r"Completed?|Succeeded|CrashLoopBackOff|Error|OOMKilled|Unhealthy|BackOff|Released| ago\)"
)
_FINAL = re.compile(
    r"unknown (?:shorthand )?(?:flag|command)|command not found|doesn't have a resource"
)


class Patience:
    def __init__(self, pacer: Pacer) -> None:
        self._pacer = pacer
        self._budget: float = _BUDGET
        self._scheduled = self._refreshed = -inf

    def note_write(self, outcome: Outcome) -> None:
        if _SCHEDULES.search(outcome.printed.text):
            self._scheduled = time.monotonic()
        if _REFRESHES.search(outcome.printed.text):
            self._refreshed = time.monotonic()

    @contextmanager
    def for_step(self, step: Step) -> Iterator[Callable[[Outcome, bool], bool]]:
        """Yields whether to try again, given the last outcome and whether its cause is known."""
        began, idle = time.monotonic(), 0.0

        def lasts(outcome: Outcome, is_explained: bool) -> bool:
            nonlocal idle
            now, quiet = time.monotonic(), self._pacer.quiet_for
            idle = min(quiet, now - began)
            if outcome.printed.stopped_for or _FINAL.search(outcome.printed.text):
                return False
            if step.time_limit:
                return now - began < step.time_limit
            if is_explained:
                return quiet < _LEAST and now - began < _AT_REST_INSIDE
            if outcome.has_other_header:  # it is stale, but its rows should be the settled ones
                return quiet < _LEAST and now - began < _LONGEST
            is_inside = step.effects.looks_inside and "(NotFound)" not in outcome.printed.text
            is_slow = is_inside or _LATER.search(outcome.difference[0])
            if now - max(self._scheduled, self._refreshed if is_slow else -inf) < _SLOW:
                return True
            enough = _AT_REST_INSIDE if is_slow and idle < self._budget else _AT_REST
            return now - began < _LONGEST and quiet < (enough if self._budget > 0 else _LEAST)

        yield lasts
        self._budget -= idle
