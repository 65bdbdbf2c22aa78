"""Where this kindlab came from, as its installer noted by PEP 610, so that CI can get the same."""

import json
import re
from dataclasses import dataclass
from importlib.metadata import Distribution
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from kindlab.adoption import git

_FILL_IN = (
    "Set KINDLAB_PACKAGE in both workflows to an address that GitHub can reach, such as "
    "git+https://github.com/OWNER/kindlab@COMMIT."
)
_AS_FOR_SCP = re.compile(r"^([^/:]+):(?!//)/?")


@dataclass(frozen=True)
class Origin:
    package: str  # for pip, or empty if it is not known
    notice: str = ""  # what the maintainer must see to


def of(kindlab: Distribution) -> Origin:
    if not (noted := json.loads(kindlab.read_text("direct_url.json") or "{}")):
        return Origin(f"kindlab=={kindlab.version}")
    url, subdirectory = noted["url"], noted.get("subdirectory", "")
    if vcs := noted.get("vcs_info"):
        return _in_version_control(vcs["vcs"], url, vcs["commit_id"], subdirectory)
    if "dir_info" in noted:
        return _of_a_clone(Path(unquote(urlsplit(url).path), subdirectory))
    if _is_local(url):
        return Origin("", f"This kindlab was installed from a local file. {_FILL_IN}")
    digest = noted["archive_info"].get("hashes", {}).get("sha256", "")
    return Origin(f"kindlab @ {_public(url)}{_fragment(sha256=digest, subdirectory=subdirectory)}")


def _of_a_clone(folder: Path) -> Origin:
    commit = git.ask(folder, "rev-parse", "HEAD")
    remotes = git.ask(folder, "remote").split()
    if not (commit and remotes and git.ask(folder, "ls-files", "pyproject.toml")):
        return Origin("", f"This kindlab comes from {folder}, which has no Git remote. {_FILL_IN}")
    branches = git.ask(folder, "branch", "--remotes", "--contains", commit).split()
    having = [remote for remote in remotes if any(it.startswith(f"{remote}/") for it in branches)]
    remote = min(having or remotes, key=lambda name: name != "origin")
    url = _AS_FOR_SCP.sub(r"ssh://\1/", git.ask(folder, "remote", "get-url", "--", remote))
    if not urlsplit(url).hostname:
        return Origin("", f"This kindlab comes from {folder}, whose remote is local. {_FILL_IN}")
    subdirectory = git.ask(folder, "rev-parse", "--show-prefix").rstrip("/")
    found = _in_version_control("git", url, commit, subdirectory)
    unpushed = f"Push kindlab's commit {commit[:12]} to {remote}, which does not seem to have it."
    return found if having else Origin(found.package, f"{unpushed} {found.notice}".strip())


def _in_version_control(vcs: str, url: str, commit: str, subdirectory: str) -> Origin:
    package = f"kindlab @ {vcs}+{_public(url)}@{commit}{_fragment(subdirectory=subdirectory)}"
    if _is_local(url):
        return Origin(package, f"That address is on this machine. {_FILL_IN}")
    if _public(url) != quote(url, safe=":/@%+"):
        return Origin(package, "The workflows have no login for that address. It must be public.")
    return Origin(package)


def _public(url: str) -> str:
    """Without a login, or a query that may hold one. A runner has no key for SSH."""
    parts = urlsplit(url)
    scheme, host = parts.scheme, parts.netloc.rpartition("@")[2]
    if "ssh" in scheme:
        scheme, host = "https", parts.hostname or ""
    return quote(f"{scheme}://{host}{parts.path}", safe=":/@%+")


def _is_local(url: str) -> bool:
    return urlsplit(url).hostname in {None, "localhost", "127.0.0.1", "::1"}


def _fragment(**facts: str) -> str:
    given = "&".join(f"{name}={quote(value)}" for name, value in facts.items() if value)
    return given and f"#{given}"
