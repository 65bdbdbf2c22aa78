"""What the terminal of the pages is made of: an image, and the pinned tools for Linux."""

from dataclasses import dataclass
from pathlib import Path

from kindlab.course.image_names import Reference
from kindlab.errors import Unavailable
from kindlab.host import machine
from kindlab.supply.artifacts import Image
from kindlab.supply.pins import ImagePin
from kindlab.supply.supplier import Supplier
from kindlab.supply.upstream import Upstream


@dataclass(frozen=True)
class TerminalParts:
    image: Image
    programs: dict[str, Path]


def gather(supplier: Supplier) -> TerminalParts:
    pin, tools = supplier.pins.terminal, supplier.pins.tools
    programs = {"kubectl": supplier.kubectl.path, "helm": supplier.helm.path}
    for_linux = Upstream(supplier.downloads, "linux")
    if machine.system() != "linux":
        if supplier.settings.helm_bin:
            raise Unavailable("Pages run on Linux, which --helm-bin is not for.", "Use --helm.")
        programs = {name: for_linux.tool(name, supplier.tool_pin(name)).path for name in programs}
    if isinstance(supplier.source, Upstream):
        programs["jq"] = for_linux.tool("jq", tools["jq"]).path
    else:
        official = Reference.parse(pin.image).short_name
        supplier.substitute("terminal image", official, "Debian's packages", "assembled")
    return TerminalParts(supplier.source.image(ImagePin("", pin.image, pin.recipe)), programs)
