"""Reads the login that `docker login` or `podman login` stored for a registry."""

import base64
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.host import process

_HUB = "https://index.docker.io/v1/"  # Docker's key for Docker Hub. Podman's is docker.io.
_HUB_HOSTS = {"docker.io", "index.docker.io", "registry-1.docker.io"}


@dataclass(frozen=True)
class Login:
    user: str
    secret: str = field(repr=False)

    @property
    def header(self) -> str:
        return f"Basic {base64.b64encode(f'{self.user}:{self.secret}'.encode()).decode()}"


def find(registry: str) -> Login | None:
    # Unlike Path.is_file, this passes over a folder that is closed to the user.
    for file in filter(os.path.isfile, _files()):
        try:
            if login := _stored(json.loads(file.read_bytes()), _host(registry)):
                return login
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            raise UsageError(
                f"--registry-login cannot read the login for {registry} that {file} leads to.",
                f"Mend that file, or run `docker login {registry}` again.",
            ) from None
    return None


def _files() -> Iterator[Path]:
    """In the order in which Podman looks."""
    if named := os.environ.get("REGISTRY_AUTH_FILE"):
        yield Path(named)
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        yield Path(runtime, "containers/auth.json")
    else:
        yield Path(f"/run/containers/{os.getuid()}/auth.json")
    yield Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "containers/auth.json")
    yield Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker", "config.json")


def _stored(config: Any, host: str) -> Login | None:
    helpers = {_host(key): name for key, name in config.get("credHelpers", {}).items()}
    helper = helpers.get(host) or config.get("credsStore")
    if helper and (login := _from_helper(f"docker-credential-{helper}", host)):
        return login
    for key, entry in config.get("auths", {}).items():
        if _host(key) == host and entry.get("auth"):
            return Login(*base64.b64decode(entry["auth"]).decode().split(":", 1))
    return None


def _from_helper(program: str, host: str) -> Login | None:
    server = _HUB if host == "docker.io" else host
    answer = process.run([program, "get"], stdin=server, timeout=60, check=False)
    if answer.status == 0:
        found = json.loads(answer.stdout)
        return Login(found["Username"], found["Secret"]) if found["Secret"] else None
    if "credentials not found" in answer.stdout:
        return None
    raise EnvironmentFailure(answer.describe(), "Unlock that store, or leave out --registry-login.")


def _host(key: str) -> str:
    """A key is a host, or a URL. With a path and no scheme, it is Podman's for one repository."""
    host = key.partition("://")[2].removesuffix("/").removesuffix("/v1").removesuffix("/v2") or key
    return "docker.io" if host in _HUB_HOSTS else host
