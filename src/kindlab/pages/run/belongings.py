"""What a page's terminal is given: its files, and a kubeconfig for the cluster."""

import io
import posixpath
import re
import tarfile
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import yaml

from kindlab.pages.plan.model import Page
from kindlab.pages.plan.neighbours import files_under
from kindlab.pages.run.container import HOME, Host
from kindlab.supply.cache import fingerprint

_CONTEXT = "kind-kind"  # as a reader's first cluster has it


def folder_of(page: Page) -> str:
    """Where its sequence starts: as deep as in the course, so that ../ leads where it should."""
    first = page.sequence[0].file
    return posixpath.normpath(f"{HOME}/course/{first.path.parent.relative_to(first.root)}")


def place_of(address: str) -> str:
    """It ends as the address does, since curl and git name their copies after that."""
    name = re.sub(r"[^\w.+-]", "_", PurePosixPath(urlsplit(address).path).name.strip("."))
    return f"/run/kindlab/urls/{fingerprint(address)}/{name or 'index.html'}"


def archive(page: Page, host: Host) -> bytes:
    files = {f"{HOME}/.kube/config": _kubeconfig(host), f"{HOME}/.bashrc": b""}
    files |= host.publisher.files
    sources: dict[str, Path] = {}
    for each in reversed(page.sequence):
        sources |= {f"{folder_of(page)}/{place}": path for place, path in each.copies.items()}
        for address, source in each.addresses.items():
            for path in files_under(source):
                if path.resolve().is_relative_to(source.resolve()) and path.name[0] != ".":
                    sources[f"{place_of(address)}/{path.relative_to(source)}"] = path
    files |= {posixpath.normpath(place): path.read_bytes() for place, path in sources.items()}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in files.items():
            if name.startswith((f"{HOME}/", "/run/kindlab/")):
                member = tarfile.TarInfo(name.lstrip("/"))
                member.size = len(content)
                member.mode = 0o755 if content.startswith(b"#!") else 0o600
                tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def _kubeconfig(host: Host) -> bytes:
    own = yaml.safe_load(host.cluster.kubeconfig.read_bytes())
    server = {
        "server": f"https://{host.control_plane.address}:6443",
        "tls-server-name": "kubernetes",
    }
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": _CONTEXT, "cluster": own["clusters"][0]["cluster"] | server}],
        "users": [{"name": _CONTEXT, "user": own["users"][0]["user"]}],
        "contexts": [{"name": _CONTEXT, "context": {"cluster": _CONTEXT, "user": _CONTEXT}}],
        "current-context": _CONTEXT,
    }
    return yaml.safe_dump(config).encode()
