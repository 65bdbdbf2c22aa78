"""HTTP over a network that drops connections, stalls and limits rates.

requests is imported only for a request, since that is slow and a warm cache makes none.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from time import sleep
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    stop_after_attempt,
    stop_before_delay,
    wait_exponential,
    wait_random,
)

from kindlab.errors import Unavailable
from kindlab.host import progress

if TYPE_CHECKING:
    import requests

_Result = TypeVar("_Result")
_BACK_OFF = wait_exponential(multiplier=0.25) + wait_random(0, 0.1)
# Docker Hub's limit lasts for hours, which is better told than sat out.
_LONGEST_PAUSE = 60
_TIMEOUTS = (10, 60)  # to connect, and between two reads
# What a filtering proxy answers for an address that is known to exist.
FILTERED = (400, 403, 404, 407, 451)
_LATER = "Try again later."
_CHECK = "Check the network and proxy settings."


class Transient(Unavailable):
    """A failure that another attempt may mend."""

    def __init__(self, cause: str, fix: str = "", retry_after: float = 0) -> None:
        super().__init__(cause, fix)
        self.retry_after = retry_after


class Refused(Unavailable):
    """An answer that another attempt would not change."""

    def __init__(self, response: requests.Response, fix: str = "") -> None:
        super().__init__(_answered(response), fix)
        self.response = response


def retried(attempt: Callable[[], _Result], *, times: int = 6, within: float = math.inf) -> _Result:
    """Repeats it while it fails with `Transient`, pausing longer each time."""

    def pause(state: RetryCallState) -> float:
        return max(_BACK_OFF(state), _failure(state).retry_after)

    def announce(state: RetryCallState) -> None:
        progress.detail(f"trying again in {state.upcoming_sleep:.0f} s: {_failure(state).cause}")

    return Retrying(
        retry=retry_if_exception_type(Transient),
        stop=stop_after_attempt(times) | stop_before_delay(within),
        wait=pause,
        before_sleep=announce,
        sleep=sleep,
        reraise=True,
    )(attempt)


def _failure(state: RetryCallState) -> Transient:
    assert state.outcome
    failure = state.outcome.exception()
    assert isinstance(failure, Transient)
    return failure


class Client:
    """Keeps its connections open from one request to the next."""

    def __init__(self, timeouts: tuple[float, float] = _TIMEOUTS, if_limited: str = _LATER) -> None:
        """`if_limited` is the fix to suggest for a rate limit."""
        self._timeouts = timeouts
        self._if_limited = if_limited

    @cached_property
    def _session(self) -> requests.Session:
        import requests

        return requests.Session()

    def content(self, url: str, headers: Mapping[str, str] | None = None) -> bytes:
        def attempt() -> bytes:
            with self.request(url, headers) as response:
                return response.content

        return retried(attempt)

    @contextmanager
    def request(
        self, url: str, headers: Mapping[str, str] | None = None, method: str = "GET", **more: Any
    ) -> Iterator[requests.Response]:
        """One attempt, which covers the reading of the body too. It yields only a success."""
        import requests

        # With no `auth`, requests would put a login from ~/.netrc in the place of a token.
        auth = (lambda prepared: prepared) if "Authorization" in (headers or {}) else None
        try:
            with self._session.request(
                method, url, headers=headers, auth=auth, stream=True, timeout=self._timeouts, **more
            ) as response:
                if not response.ok:
                    _ = response.content  # an unread body would cost the connection
                    raise _refusal(response, self._if_limited)
                yield response
        except requests.RequestException as error:
            raise _explained(error, url) from None


def outage(url: str, seconds: float, *, refusals: tuple[int, ...] = ()) -> str:
    """Why that address cannot be used now, or nothing if it answers within that time."""
    client = Client((seconds, seconds))

    def attempt() -> None:
        with client.request(url, method="HEAD", allow_redirects=False):
            pass

    try:
        # Somebody with no network waits for this, so it allows two time-outs or four resets.
        retried(attempt, times=4, within=2 * seconds)
    except Refused as refused:
        return refused.cause if refused.response.status_code in refusals else ""
    except Unavailable as failure:
        return failure.cause
    return ""


def shown(url: str) -> str:
    """The URL without the password or signed query that it may carry."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()


def _answered(response: requests.Response) -> str:
    method = "" if response.request.method in {"GET", "HEAD"} else f"{response.request.method} "
    return f"{method}{shown(response.url)} answered {response.status_code}."


def _refusal(response: requests.Response, if_limited: str) -> Unavailable:
    from urllib3 import Retry
    from urllib3.exceptions import InvalidHeader

    status, pause = response.status_code, 0.0
    with suppress(InvalidHeader):
        pause = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    # GitHub's rate limit is a 403 with that header.
    if status == 429 or (status == 403 and pause):
        cause = f"{_answered(response)} It limits how often this address may download."
        fix = if_limited
    elif status == 408 or status >= 500:
        cause, fix = _answered(response), _LATER
    else:
        return Refused(response, "Check the pin, and any mirror or proxy.")
    if pause > _LONGEST_PAUSE:
        return Unavailable(f"{cause} It asks for a pause of {pause / 60:.0f} min.", fix)
    return Transient(cause, fix, pause)


def _explained(error: requests.RequestException, url: str) -> Unavailable:
    import requests

    # After a redirect, the host at fault is not the one that was asked.
    failed = shown(getattr(error.request, "url", None) or url)
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        fix = "If a proxy inspects TLS, name its certificate in REQUESTS_CA_BUNDLE."
        return Unavailable(f"Cannot fetch {failed}: its certificate is not trusted.", fix)
    match error:
        case (
            requests.exceptions.ChunkedEncodingError() | requests.exceptions.ContentDecodingError()
        ):
            return Transient(f"The download of {failed} was cut short.", "Try again.")
        case requests.Timeout():
            return Transient(f"Cannot fetch {failed}: it did not answer in time.", _CHECK)
        case requests.exceptions.ProxyError():
            return Transient(f"Cannot fetch {failed}: the proxy did not connect to it.", _CHECK)
        case requests.ConnectionError():
            return Transient(f"Cannot fetch {failed}: the connection failed.", _CHECK)
    return Unavailable(f"Cannot fetch {failed}: {type(error).__name__}.", _CHECK)


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in {"127.0.0.1", "localhost", "::1"}
