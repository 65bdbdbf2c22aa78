"""Removes cluster-scoped objects that an experiment made without a word, as a chart's crds/ are.

Discovery shows what is new. Experiments run side by side, and people use kept clusters, so a new
object goes only with an experiment that it points at, or whose commands or files spell it out.
"""

import json
import re
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from kindlab.cluster import discovery, leftovers, namespaces, receipts
from kindlab.cluster.discovery import Found
from kindlab.cluster.records import Cluster
from kindlab.drive.api import Api
from kindlab.host import locks

_KUBERNETES_ITSELF = re.compile(r"kube-|kubeadm|kubelet")
_MOST_BYTES = 20 << 20


@dataclass(frozen=True)
class Traces:
    """What an experiment has typed, and the folder that holds its files and its home."""

    typed: list[str]
    root: Path

    def spell_out(self, kind: str, name: str) -> bool:
        creates = re.compile(rf"\bcreate (?:-\S+ )*[\w.-]+ (?:-\S+ )*{re.escape(name)}(?!\S)")
        return any(map(creates.search, self.typed)) or _defines(self._texts, kind, name)

    @cached_property
    def _texts(self) -> list[str]:
        """A lab's claims all start with the same files, so only those that it names count."""
        typed = "\n".join(self.typed)
        takes_all = re.search(
            r"(?:-[fk]|--filename|--kustomize|install \S+)[ =]\.?[/*.]+(?:\s|$|ya?ml)", typed
        )
        work = [entry for entry in self.root.glob("work/*") if takes_all or entry.name in typed]
        return [
            *self.typed,
            *(text for entry in [*work, self.root / "home"] for text in _texts_in(entry)),
        ]


def remove(
    api: Api, cluster: Cluster, objects: list[Found], since: str, traces: Traces
) -> list[str]:
    """Returns those that were this experiment's."""
    own, waiting = str(api.namespace), cluster.folder / "strays"
    waiting.mkdir(exist_ok=True)
    of_needs, handed_on = (
        receipts.names_in(cluster.folder),
        {note.name for note in waiting.iterdir()},
    )
    mine, deleted = [], []
    for found in objects:
        is_new = found.metadata.creationTimestamp >= since and _is_nobodys(found, own)
        if found.name in of_needs or not (is_new or found.metadata.uid in handed_on):
            continue
        if not (whole := api.find(found.kind, found.name)):
            continue
        if is_new and (own in json.dumps(whole) or traces.spell_out(whole.kind, found.name)):
            mine.append(f"{whole.kind} {found.name}")
        elif found.metadata.uid not in handed_on:
            continue
        if found.kind == discovery.CRDS and _may_be_in_use(found.name, cluster):
            (waiting / found.metadata.uid).touch()
        else:
            api.delete(found.kind, found.name)
            (waiting / found.metadata.uid).unlink(missing_ok=True)
            deleted.append(found)
    discovery.await_gone(api, deleted)
    return mine


def _is_nobodys(found: Found, own: str) -> bool:
    managers = [entry.get("manager", "") for entry in found.metadata.get("managedFields", [])]
    is_derived = (
        "ownerReferences" in found.metadata
        or "pv.kubernetes.io/provisioned-by" in found.metadata.get("annotations", {})
        or (managers and all(map(_KUBERNETES_ITSELF.match, managers)))
    )
    is_taken = own in found.name or namespaces.UNIQUE.search(found.name)
    return not (is_derived or is_taken or namespaces.released_from(found))


def _may_be_in_use(crd: str, cluster: Cluster) -> bool:
    """Helm shares a CRD that is there already. The last experiment that might do so deletes it."""
    if locks.is_flocked(cluster.folder / "addons.lock"):
        return True
    texts = (text for root in leftovers.roots_at_work(cluster) for text in _texts_in(root))
    return _defines(texts, "CustomResourceDefinition", crd)


def _defines(texts: Iterable[str], kind: str, name: str) -> bool:
    keys = [
        rf"""\b{key}["']?:\s*["']?{re.escape(it)}(?![\w.:-])"""
        for key, it in [("kind", kind), ("name", name)]
    ]
    return any(name in text and all(re.search(key, text) for key in keys) for text in texts)


def _texts_in(entry: Path) -> Iterator[str]:
    """With what is in charts' archives. Another experiment may be removing them meanwhile."""
    with suppress(OSError):
        for file in entry.rglob("*") if entry.is_dir() else [entry]:
            with suppress(OSError, tarfile.TarError, EOFError, zlib.error):
                if file.is_file() and file.stat().st_size < _MOST_BYTES:
                    yield from (content.decode(errors="replace") for content in _contents(file))


def _contents(file: Path) -> Iterator[bytes]:
    if not (content := file.read_bytes()).startswith(b"\x1f\x8b"):
        yield content
        return
    with tarfile.open(file) as archive:
        for member in archive:
            if member.size < _MOST_BYTES and (
                stream := member.isfile() and archive.extractfile(member)
            ):
                yield stream.read()
