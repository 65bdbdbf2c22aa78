"""Moves the Gateway API with Traefik, which on older CRDs waits for kinds that never come."""

import hashlib
import re
from dataclasses import asdict, replace
from typing import Any

from kindlab.errors import Unavailable
from kindlab.nightly.github import GitHub
from kindlab.supply.download import Downloads
from kindlab.supply.pins import Pins

_TRAEFIK = "/repos/traefik/traefik"
_GATEWAY_API = "/repos/kubernetes-sigs/gateway-api"
_MODULE = re.compile(r"sigs\.k8s\.io/gateway-api v(\d+\.\d+\.\d+(?:-rc\.?\d+)?)\s")
_CRD_FILE = re.compile(r"gateway\.[\w.-]+\.yaml")


def moved_pins(app_version: str, pins: Pins, downloads: Downloads) -> dict[str, dict[str, Any]]:
    """The release that this Traefik is built against, with that release's own list of files."""
    github, pin = GitHub.from_environment(), pins.bundles["gateway-api"]
    if not (found := _MODULE.search(github.file(_TRAEFIK, "go.mod", app_version))):
        raise Unavailable(
            f"The go.mod of Traefik {app_version} names no release of the Gateway API."
        )
    if (version := found[1]) == pin.version:
        return {}
    with github.understood():
        listed = github.get(f"{_GATEWAY_API}/contents/config/crd/standard", ref=f"v{version}")
        files = [entry["name"] for entry in listed.json() if _CRD_FILE.fullmatch(entry["name"])]
    if not files:
        raise Unavailable(f"Gateway API {version} has no CRDs where earlier releases had them.")
    moved = replace(pin, version=version)
    digests = {f: hashlib.sha256(downloads.content(moved.url_of(f))).hexdigest() for f in files}
    return {"bundles": {"gateway-api": asdict(replace(moved, sha256=digests))}}
