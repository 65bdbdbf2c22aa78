"""Finds a release at its publisher: a tool by its checksum, and a node by its tag's digest."""

import re
from collections.abc import Iterable
from dataclasses import replace

from kindlab.course.image_names import Reference
from kindlab.errors import Unavailable
from kindlab.host import machine
from kindlab.supply.finder import Finder
from kindlab.supply.pins import NodePin, ToolPin
from kindlab.supply.registry import Pull
from kindlab.supply.upstream import Upstream
from kindlab.supply.versions import nearest_line, numbers

# Git's own list, since GitHub's API limits those who have no token.
HELM_TAGS = "https://github.com/helm/helm.git/info/refs?service=git-upload-pack"


class UpstreamFinder(Finder):
    source = Upstream.name

    def tool(self, program: str, like: ToolPin, version: str) -> ToolPin:
        if like.version == version:
            return like
        pin, upstream = replace(like, version=version), Upstream(self._downloads)
        platform = f"{machine.system()}-{machine.architecture()}"
        name = f"{program}-{platform}"
        checksum = self._noted(name, version, lambda: upstream.published_checksum(pin))
        return replace(pin, sha256={platform: checksum})

    def node(self, version: str) -> NodePin:
        like = self._pins.nodes[nearest_line(version, self._pins.lines("kubernetes"))]
        if like.version == version:
            return like
        image = replace(Reference.parse(like.image), tag=f"v{version}", digest="")
        digest = self._noted("node", version, Pull(image, self._downloads).digest)
        # A kind runs the images of earlier kinds, but may not load images into a later one's.
        is_earlier_patch = numbers(like.version)[:2] <= numbers(version) < numbers(like.version)
        kind = like.kind if is_earlier_patch else self._newest_kind()
        return replace(like, version=version, image=f"{image.full_name}@{digest}", kind=kind)

    def _newest_kind(self) -> str:
        kinds = {node.kind for node in self._pins.nodes.values()}
        return max(kinds, key=lambda name: numbers(self._pins.tools[name].version))

    def _listed(self, product: str) -> Iterable[str]:
        if product == "kubernetes":
            image = self._pins.nodes[self._pins.defaults.kubernetes].image
            return Pull(Reference.parse(image), self._downloads).tags()
        if tags := re.findall(r" refs/tags/(v[\w.-]+)", self._downloads.text(HELM_TAGS)):
            return tags
        raise Unavailable(f"{HELM_TAGS} lists no tags.", "Check any proxy.")
