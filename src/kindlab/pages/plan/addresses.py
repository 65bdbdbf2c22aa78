"""The hosts that a command names, and which of them a page can reach."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import unquote

from kindlab.course.schema import ChartPin
from kindlab.pages.plan import arguments
from kindlab.pages.read import programs
from kindlab.pages.read.shell import Call

URL = re.compile(r"""(?:https?|oci|git|ssh)://[^\s"'<>|;)]+""")
IP = re.compile(r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?![\w.])")
_HOST = re.compile(r"(?:\w+://)?(?:[^/@]*@)?([a-z0-9][a-z0-9.-]*)(?:[:/].*)?", re.IGNORECASE)
_PUBLIC_NAME = re.compile(r".*\.(?:com|org|net|io|dev|me|cloud|info|edu|cn|de|fr)")


@dataclass(frozen=True)
class Reach:
    urls: Mapping[str, str] = field(default_factory=dict)  # as kindlab.toml has them
    hosts: Sequence[str] = ()

    def file_for(self, url: str) -> Path | None:
        """It may not exist: the page then points at a file that the course has lost."""
        for prefix in sorted(self.urls, key=len, reverse=True):
            rest = unquote(re.split(r"[?#]", url.removeprefix(prefix))[0])
            rest = rest.strip("/").removesuffix(".git")
            if url.startswith(prefix) and not any(part[0] == "." for part in Path(rest).parts):
                path, folder = Path(self.urls[prefix], rest), Path(self.urls[prefix]).resolve()
                return path if path.resolve().is_relative_to(folder) else None
        return None

    def allows(self, host: str) -> bool:
        return "*" in self.hosts or host in self.hosts


def targets(call: Call) -> Iterator[str]:
    """The addresses that the call itself contacts, and not those that it merely passes on."""
    if call.program in {"kubectl", "helm"}:
        tool = arguments.of(call)
        given = [*tool.files, *tool.values("--repo")]
        given += ["https://artifacthub.io"] * (tool.verb == "search" and tool.words[:1] == ["hub"])
        given += tool.words if tool.is_helm or tool.verb == "kustomize" else []
        yield from (word for word in given if URL.match(word) or word.startswith("github.com/"))
    elif call.program in programs.CLIENTS | {"git"}:
        for before, word in zip(call.words, call.words[1:], strict=False):
            is_bare = is_public(host_of(word))
            is_value = re.fullmatch(r"-\w*[oOHdu]|--(?:output|header|resolve|data)", before)
            is_of_git = call.program == "git" and "clone" not in call.words
            if (URL.match(word) or is_bare) and not is_of_git and (URL.match(word) or not is_value):
                yield word


def is_of_chart(target: str, pin: ChartPin) -> bool:
    """Whether that is the chart's repository, its archive, or its place in a registry."""
    return target == pin.url.replace("{version}", pin.version) or any(
        re.fullmatch(rf"{re.escape(place)}/{pin.name}(?:[:@]\S+)?", target)
        if place.startswith("oci://")
        else target.removesuffix("index.yaml").rstrip("/") == place
        for place in pin.repositories
    )


def host_of(target: str) -> str:
    return found[1].lower() if (found := _HOST.fullmatch(target)) else ""


def is_outside(host: str) -> bool:
    """A private address may turn out to stand for one in the cluster."""
    if IP.fullmatch(host):
        return not is_private(host)
    return "." in host and not re.search(r"\.(?:svc|local|localhost|default)$", host)


def is_public(host: str) -> bool:
    """Of a word that may as well be a file's name, or a Service's."""
    return bool(_PUBLIC_NAME.fullmatch(host) or IP.fullmatch(host)) and is_outside(host)


def is_private(address: str) -> bool:
    try:
        return ip_address(address).is_private
    except ValueError:
        return False
