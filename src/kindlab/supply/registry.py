"""Pulls an image into an archive, or a chart, by the OCI distribution protocol.

Going through the engine instead would put official names in the user's image store, and
`docker save` writes archives that kind cannot load when that store is containerd's.
"""

import hashlib
import json
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import SplitResult, urlencode, urlsplit

from kindlab.course.image_names import Reference
from kindlab.errors import EnvironmentFailure, Unavailable
from kindlab.host import machine, progress
from kindlab.host.network import Refused, shown
from kindlab.supply import logins
from kindlab.supply.archive import PLAIN_LAYER, LayerFile, write_archive
from kindlab.supply.cache import sha256_of
from kindlab.supply.download import Downloads

_Result = TypeVar("_Result")
_MANIFEST_TYPES = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
)
_DOCKER_LAYER = "application/vnd.docker.image.rootfs.diff.tar.gzip"
_DIGEST = re.compile("sha256:([0-9a-f]{64})")
_CHART_LAYER = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"


class Pull:
    def __init__(self, reference: Reference, downloads: Downloads) -> None:
        self._reference = reference
        self._downloads = downloads
        self._mirror = downloads.settings.registry_mirror
        self._headers = {"Accept": ", ".join(_MANIFEST_TYPES)}

    def write(self, to: Path, name: str) -> None:
        """The caller holds the image's lock, which covers its folder of layers too."""
        kept = self._downloads.cache.root / "layers" / to.stem
        with self._understood():
            manifest = self._manifest(self._reference.digest or self._reference.tag)
            if "manifests" in manifest:
                manifest = self._manifest(self._for_this_machine(manifest["manifests"]))
            settings = self._blob(_sha256_in(manifest["config"]), to.parent).read_bytes()
            if not _runs_here(json.loads(settings)):
                raise self._lacks_platform()
            layers = [self._layer(layer, to.parent, kept) for layer in manifest["layers"]]
        write_archive(to, name, settings, layers)
        shutil.rmtree(kept, ignore_errors=True)

    def digest(self) -> str:
        """That of whatever the tag names now."""
        with self._understood():
            content = self._read(f"manifests/{self._reference.tag}")
            json.loads(content)["schemaVersion"]  # a proxy's page has a digest too
        return f"sha256:{hashlib.sha256(content).hexdigest()}"

    def tags(self) -> list[str]:
        tags: list[str] = []
        with self._understood():
            # A registry may give them in pages, or ignore the request for the next one.
            while page := json.loads(self._read("tags/list", last="".join(tags[-1:])))["tags"]:
                if page[-1] in tags:
                    break
                tags += page
        return tags

    def chart_sha256(self) -> str:
        with self._understood():
            for layer in self._manifest(self._reference.tag)["layers"]:
                if layer["mediaType"] == _CHART_LAYER:
                    return _sha256_in(layer)
        raise Unavailable(f"{self._reference.full_name} is no chart.")

    def chart(self, sha256: str) -> Path:
        with self._understood():
            return self._downloads.local(sha256) or self._downloads.cache.entry(
                f"downloads/{sha256}", lambda to: self._blob(sha256, to.parent)
            )

    @contextmanager
    def _understood(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError):
            raise EnvironmentFailure(
                f"The answer for {self._reference.full_name} is not that of a container registry.",
                "Check --registry-mirror and any proxy.",
            ) from None

    def _read(self, path: str, **query: str) -> bytes:
        url = self._url(path, **query)
        return self._authorized(lambda: self._downloads.content(url, self._headers))

    def _for_this_machine(self, entries: list[dict[str, Any]]) -> str:
        for entry in entries:
            if _runs_here(entry.get("platform", {})):
                return f"sha256:{_sha256_in(entry)}"
        raise self._lacks_platform()

    def _lacks_platform(self) -> Unavailable:
        return Unavailable(
            f"{self._reference.full_name} has no build for linux/{machine.architecture()}.",
            "Pin the digest of its multi-platform index, not that of one platform.",
        )

    def _manifest(self, version: str) -> Any:
        content = self._read(f"manifests/{version}")
        if (pinned := _DIGEST.fullmatch(version)) and (
            hashlib.sha256(content).hexdigest() != pinned[1]
        ):
            raise EnvironmentFailure(
                f"The registry's {self._reference.full_name} does not have the digest {version}.",
                "Check --registry-mirror and any proxy.",
            )
        return json.loads(content)

    def _layer(self, descriptor: dict[str, Any], scratch: Path, kept: Path) -> LayerFile:
        """A finished layer is moved out of the scratch folder, so that a later pull finds it."""
        file = kept / (sha256 := _sha256_in(descriptor))
        if not (file.is_file() and sha256_of(file) == sha256):
            fetched = self._blob(sha256, scratch)
            kept.mkdir(parents=True, exist_ok=True)
            shutil.move(fetched, file)
        media_type = descriptor["mediaType"].replace(_DOCKER_LAYER, f"{PLAIN_LAYER}+gzip")
        return LayerFile(file, sha256, media_type)

    def _blob(self, sha256: str, folder: Path) -> Path:
        url = self._url(f"blobs/sha256:{sha256}")
        self._authorized(lambda: self._downloads.save(url, folder / sha256, sha256, self._headers))
        return folder / sha256

    def _authorized(self, fetch: Callable[[], _Result]) -> _Result:
        """Any request may be challenged: tokens last minutes, which a large layer can outlast."""
        try:
            return fetch()
        except Refused as refused:
            # Only the registry may ask for a login, not the storage to which it redirects.
            asker = urlsplit(shown(refused.response.url)).netloc
            if refused.response.status_code != 401 or asker != self._endpoint.netloc:
                raise
            challenge = refused.response.headers.get("WWW-Authenticate", "")
        try:
            self._headers["Authorization"] = self._answer_to(challenge)
            return fetch()
        except Refused as refused:
            if refused.response.status_code not in {401, 403}:
                raise
            raise self._denied(refused.cause) from None

    def _answer_to(self, challenge: str) -> str:
        if not challenge.lower().startswith("bearer"):
            if not self._login:
                raise self._denied(f"{self._host} asks for a login.")
            return self._login.header
        terms = dict(re.findall(r'(\w+)="([^"]*)"', challenge))
        query = {"scope": f"repository:{self._reference.repository}:pull"}
        query |= {term: terms[term] for term in ("scope", "service") if term in terms}
        realm = terms["realm"]
        if self._login and not self._may_see_login(realm):
            raise Unavailable(
                f"{self._host} wants the login sent to {shown(realm)}, which is not encrypted.",
                "Leave out --registry-login, or give the registry TLS.",
            )
        login = {"Authorization": self._login.header} if self._login else {}
        grant = json.loads(self._downloads.content(f"{realm}?{urlencode(query)}", login))
        return f"Bearer {grant.get('token') or grant['access_token']}"

    def _may_see_login(self, realm: str) -> bool:
        """Plain HTTP only to a server that the user has chosen to reach that way."""
        return realm.startswith("https://") or urlsplit(realm)[:2] == self._endpoint[:2]

    def _denied(self, cause: str) -> Unavailable:
        fix = f"If it is private, run `docker login {self._host}` and add --registry-login."
        if self._login:
            fix = f"Check the login of {self._login.user}: run `docker login {self._host}` again."
        return Unavailable(f"Cannot pull {self._reference.full_name}. {cause}", fix)

    @property
    def _endpoint(self) -> SplitResult:
        return urlsplit(shown(self._reference.endpoint(self._mirror)))

    @property
    def _host(self) -> str:
        """A mirror gets its own login, never that of the registry for which it stands."""
        return self._endpoint.netloc if self._mirror else self._reference.registry

    @cached_property
    def _login(self) -> logins.Login | None:
        if not self._downloads.settings.registry_login:
            return None
        if not (login := logins.find(self._host)):
            progress.say(f"There is no login for {self._host}, so the pull is anonymous.")
        return login

    def _url(self, path: str, **terms: str) -> str:
        # `ns` tells a mirror of several registries which one is meant, as containerd does.
        terms["ns"] = self._reference.registry if self._mirror else ""
        query = f"?{urlencode({k: v for k, v in terms.items() if v})}".rstrip("?")
        return f"{self._reference.endpoint(self._mirror)}{self._reference.repository}/{path}{query}"


def _runs_here(platform: dict[str, Any]) -> bool:
    return (platform.get("os"), platform.get("architecture")) == ("linux", machine.architecture())


def _sha256_in(descriptor: dict[str, Any]) -> str:
    if not (digest := _DIGEST.fullmatch(descriptor["digest"])):
        raise ValueError(descriptor["digest"])
    return digest[1]
