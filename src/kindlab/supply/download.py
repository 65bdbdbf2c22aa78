"""Gets a file by its SHA-256: from the cache, else from the mirror folder, else from its URL."""

import hashlib
import re
import shutil
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path

from kindlab.errors import EnvironmentFailure, Unavailable
from kindlab.host import network, progress
from kindlab.host.network import shown
from kindlab.settings import Settings
from kindlab.supply.cache import Cache, fingerprint, sha256_of

_TIME_LIMIT = 3600
_IF_LIMITED = "Wait, or use --registry-login, --registry-mirror or, for files, --mirror."


class Downloads:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.cache = Cache(settings.cache)
        self._client = network.Client(if_limited=_IF_LIMITED)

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
            with self._announced(url):
                self.save(url, to, sha256)

        return self.local(sha256) or self.cache.entry(f"downloads/{sha256}", download)

    def unpinned(self, url: str, *, anew: bool = False) -> Path:
        """A file of which no digest is known. It is fetched once, and then kept under its URL."""
        pointer = f"unpinned/{fingerprint(url)}"
        if not anew and (kept := self.remembered(pointer)):
            return kept
        with self._announced(url):
            content = self.content(url, {"Accept-Encoding": "identity"})
        sha256 = hashlib.sha256(content).hexdigest()
        self.cache.write(pointer, sha256)
        return self.cache.entry(f"downloads/{sha256}", lambda to: to.write_bytes(content))

    def remembered(self, pointer: str) -> Path | None:
        """The download whose digest the cache has noted under that name."""
        sha256 = self.cache.read(pointer)
        return self.local(sha256) if re.fullmatch("[0-9a-f]{64}", sha256) else None

    def save(
        self, url: str, to: Path, sha256: str, headers: Mapping[str, str] | None = None
    ) -> None:
        deadline = time.monotonic() + _TIME_LIMIT
        # Asked to compress, some servers label a .tgz as compressed, and it arrives unpacked.
        headers = {**(headers or {}), "Accept-Encoding": "identity"}

        def attempt() -> None:
            with self._online(url).request(url, headers) as response, to.open("wb") as file:
                size = int(response.headers.get("Content-Length", 0))
                for chunk in response.iter_content(1 << 20):
                    file.write(chunk)
                    progress.detail(f"{file.tell() >> 20} of {size >> 20} MB" if size else "")
                    if time.monotonic() > deadline:
                        raise Unavailable(f"Downloading {shown(url)} took over an hour.")
            if (found := sha256_of(to)) != sha256:
                # With no length to go by, only the digest shows that a body was cut.
                raise (EnvironmentFailure if size else network.Transient)(
                    f"{shown(url)} has the SHA-256 {found}, not {sha256}. It was discarded.",
                    "Try again. If it persists, a proxy or mirror alters the file "
                    "or the pin is wrong.",
                )

        network.retried(attempt)

    def content(self, url: str, headers: Mapping[str, str] | None = None) -> bytes:
        return self._online(url).content(url, headers)

    def text(self, url: str) -> str:
        return self.content(url).decode(errors="replace")

    def check_online(self, wanted: str) -> None:
        if self.settings.offline:
            raise Unavailable(
                f"{wanted} is not in the cache, and {self.settings.why_offline}.",
                "Run `kindlab prefetch` with the same options while online.",
            )

    def _announced(self, url: str) -> AbstractContextManager[None]:
        self.check_online(shown(url))  # before anything is said
        return progress.step(f"Downloading {shown(url).rpartition('/')[2]}")

    def _online(self, url: str) -> network.Client:
        """Every download passes here, so that --offline holds for all of them."""
        self.check_online(shown(url))
        return self._client

    @cached_property
    def _mirrored(self) -> dict[str, Path]:
        files = self.settings.mirror.rglob("*") if self.settings.mirror else ()
        try:
            return {sha256_of(path): path for path in files if path.is_file()}
        except OSError as error:
            raise EnvironmentFailure(f"Cannot read {error.filename}: {error.strerror}.") from None
