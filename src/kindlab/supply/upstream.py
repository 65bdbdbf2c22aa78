"""The `upstream` source: publishers' own releases and the official images."""

import re
import shutil
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kindlab.course.image_names import Reference
from kindlab.errors import EnvironmentFailure
from kindlab.host import machine, network, progress
from kindlab.host.network import shown
from kindlab.resources import MANIFESTS
from kindlab.supply.artifacts import Image, Node, Tool
from kindlab.supply.cache import fingerprint
from kindlab.supply.download import Downloads
from kindlab.supply.pins import ImagePin, NodePin, ToolPin
from kindlab.supply.registry import Pull

_PROBE_SECONDS = 3


class Upstream:
    name = "upstream"

    def __init__(self, downloads: Downloads, system: str = "") -> None:
        """`system` is that of the tools, if they are not for this machine."""
        self._downloads = downloads
        self._system = system

    def answers(self, tool: ToolPin, node: NodePin) -> bool:
        registry = Reference.parse(node.image).endpoint(self._downloads.settings.registry_mirror)
        # A classroom's --mirror folder stands in for the tools' publishers.
        in_mirror = self._downloads.in_mirror(_pinned_checksum(tool))
        urls = [registry] if in_mirror else [registry, _filled(tool.url, tool)]
        with ThreadPoolExecutor() as pool:
            return not any(pool.map(_outage, urls))

    def tool(self, program: str, pin: ToolPin) -> Tool:
        url = _filled(pin.url, pin, self._system)
        pinned = _pinned_checksum(pin, self._system)

        def install(to: Path) -> None:
            download = self._downloads.get(url, pinned or self.published_checksum(pin))
            if pin.member:
                _extract(download, _filled(pin.member, pin, self._system), to, url)
            else:
                shutil.copyfile(download, to)
            to.chmod(0o755)

        entry = f"tools/{program}-{pin.version}-{fingerprint(pinned or url)}/{program}"
        return Tool(self._downloads.cache.entry(entry, install, program="."), pin.version)

    def node(self, pin: NodePin) -> Node:
        config = MANIFESTS / "kind" / f"{pin.kind_config}.yaml"
        return Node(self._pull(pin.image), config, pin.version)

    def image(self, pin: ImagePin) -> Image:
        return self._pull(pin.image)

    def _pull(self, text: str) -> Image:
        reference = Reference.parse(text)
        label = reference.repository.rpartition("/")[2]
        key = fingerprint(reference.digest or reference.full_name, machine.architecture())
        name = f"localhost/kindlab/{label}:{key}"

        def pull(to: Path) -> None:
            with progress.step(f"Pulling {reference.full_name}"):
                Pull(reference, self._downloads).write(to, name)

        return Image(self._downloads.cache.entry(f"images/{label}-{key}.tar", pull), name)

    def published_checksum(self, pin: ToolPin) -> str:
        url = _filled(pin.checksum_url, pin, self._system)
        text = self._downloads.text(url)
        name = _filled(pin.url, pin, self._system).rpartition("/")[2]
        # One file may list the checksums of a whole release.
        line = next((line for line in text.splitlines() if line.endswith(f" {name}")), text)
        if not (checksum := re.match(r"\s*([0-9a-f]{64})\b", line)):
            raise EnvironmentFailure(f"{shown(url)} holds no SHA-256.", "Check any proxy.")
        return checksum[1]


def checksum_url(tool: ToolPin) -> str:
    return _filled(tool.checksum_url, tool)


def _outage(url: str) -> str:
    return network.outage(url, _PROBE_SECONDS, refusals=network.FILTERED)


def _pinned_checksum(pin: ToolPin, system: str = "") -> str:
    return pin.sha256.get(f"{system or machine.system()}-{machine.architecture()}", "")


def _filled(template: str, pin: ToolPin, system: str = "") -> str:
    return (
        template.replace("{version}", pin.version)
        .replace("{os}", system or machine.system())
        .replace("{arch}", machine.architecture())
    )


def _extract(download: Path, member: str, to: Path, url: str) -> None:
    try:
        with tarfile.open(download) as archive, to.open("wb") as file:
            if not (content := archive.extractfile(member)):
                raise KeyError(member)
            shutil.copyfileobj(content, file)
    except (tarfile.TarError, EOFError, KeyError):
        raise EnvironmentFailure(f"{shown(url)} is no archive that holds {member}.") from None
