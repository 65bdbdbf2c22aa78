"""Gets a file by its SHA-256: from the cache, else from the mirror folder, else from its URL."""

import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

import requests
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from kindlab.errors import EnvironmentFailure, Unavailable
from kindlab.host import progress
from kindlab.settings import Settings
from kindlab.supply.cache import Cache, sha256_of

_TIMEOUTS = (10, 120)  # to connect, and between two reads
_TIME_LIMIT = 3600


class _Passing(Unavailable):
    """A failure that a second attempt may mend."""


_retried = retry(
    retry=retry_if_exception_type(_Passing),
    stop=stop_after_attempt(3),
    wait=wait_exponential(multiplier=0.5),
    reraise=True,
)


class Downloads:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.cache = Cache(settings.cache)

    def local(self, sha256: str) -> Path | None:
        """The file, if it can be had without the network."""
        cached = self.cache.root / "downloads" / sha256
        if cached.is_file():
            if sha256_of(cached) == sha256:
                return cached
            with self.cache.writing():
                cached.unlink(missing_ok=True)
        if mirrored := self._mirrored.get(sha256):
            return self.cache.entry(f"downloads/{sha256}", lambda to: shutil.copyfile(mirrored, to))
        return None

    def in_mirror(self, sha256: str) -> bool:
        return sha256 in self._mirrored

    def get(self, url: str, sha256: str) -> Path:
        def download(to: Path) -> None:
            with progress.step(f"Downloading {shown(url).rpartition('/')[2]}"):
                self.save(url, to, sha256)

        return self.local(sha256) or self.cache.entry(f"downloads/{sha256}", download)

    @_retried
    def save(
        self, url: str, to: Path, sha256: str, headers: Mapping[str, str] | None = None
    ) -> None:
        deadline = time.monotonic() + _TIME_LIMIT
        # Asked to compress, some servers label a .tgz as compressed, and it arrives unpacked.
        headers = {**(headers or {}), "Accept-Encoding": "identity"}
        with self.request(url, headers) as response, to.open("wb") as file:
            _require_success(url, response)
            size = int(response.headers.get("Content-Length", 0))
            for chunk in response.iter_content(1 << 20):
                file.write(chunk)
                progress.detail(f"{file.tell() >> 20} of {size >> 20} MB" if size else "")
                if time.monotonic() > deadline:
                    raise Unavailable(f"Downloading {shown(url)} took over an hour.")
        if (found := sha256_of(to)) != sha256:
            raise EnvironmentFailure(
                f"{shown(url)} has the SHA-256 {found}, not {sha256}. It was discarded.",
                "Try again. If it persists, a proxy or mirror alters the file or the pin is wrong.",
            )

    @_retried
    def content(self, url: str, headers: Mapping[str, str] | None = None) -> bytes:
        with self.request(url, headers) as response:
            _require_success(url, response)
            return response.content

    def text(self, url: str) -> str:
        return self.content(url).decode(errors="replace")

    @contextmanager
    def request(
        self, url: str, headers: Mapping[str, str] | None = None, method: str = "GET"
    ) -> Iterator[requests.Response]:
        """Every download passes here, so that --offline holds for all of them."""
        if self.settings.offline:
            raise Unavailable(
                f"{shown(url)} is not in the cache, and --offline forbids fetching it.",
                "Run `kindlab prefetch` with the same options while online.",
            )
        # With no `auth`, requests would put a login from ~/.netrc in the place of a token.
        auth = (lambda prepared: prepared) if "Authorization" in (headers or {}) else None
        try:
            with requests.request(
                method, url, headers=headers, auth=auth, stream=True, timeout=_TIMEOUTS
            ) as response:
                yield response
        except requests.exceptions.ChunkedEncodingError:
            raise _Passing(f"The download of {shown(url)} was cut short.", "Try again.") from None
        except requests.RequestException as error:
            raise Unavailable(
                f"Cannot fetch {shown(url)}: {type(error).__name__}.",
                "Check the network and proxy settings; `kindlab doctor` shows what answers.",
            ) from None

    @cached_property
    def _mirrored(self) -> dict[str, Path]:
        files = self.settings.mirror.rglob("*") if self.settings.mirror else ()
        try:
            return {sha256_of(path): path for path in files if path.is_file()}
        except OSError as error:
            raise EnvironmentFailure(f"Cannot read {error.filename}: {error.strerror}.") from None


def _require_success(url: str, response: requests.Response) -> None:
    cause = f"{shown(url)} answered {response.status_code}."
    if response.status_code >= 500:
        raise _Passing(cause, "Try again later.")
    if response.status_code == 429:
        raise Unavailable(
            f"{cause} It limits how often this address may download.",
            "Wait, or use --registry-mirror for images and --mirror for files.",
        )
    if not response.ok:
        raise Unavailable(cause, "Check the pin, and any mirror or proxy.")


def answers(url: str, seconds: float) -> bool:
    try:
        # A registry's 401 only asks for a token; a filtering proxy's 403 is a refusal.
        status = requests.head(url, timeout=seconds).status_code
    except requests.RequestException:
        return False
    return status < 400 or status in {401, 405}


def shown(url: str) -> str:
    """The URL without the password or signed query that it may carry."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()
