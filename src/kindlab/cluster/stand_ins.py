"""Tells when a failure comes from an image that only stands in for the one that a lesson names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from kindlab.course.image_names import short_name
from kindlab.drive.objects import Fields

# A program or a file of the real image that the stand-in lacks, as a shell or the runtime says it.
_LACKS = re.compile(
    r"sh: (?:line \d+: )?[\w./-]+: (?:command )?not found|(?:applet|executable file) not found"
    r"|/(?:etc|usr|s?bin)/\S*: [Nn]o such file or directory"
)
_ASKS_A_CONTAINER = re.compile(r"\bkubectl\b.*(?:\b(?:exec|logs|attach|run)\b|/proxy)")
_IMAGE = re.compile(r"""image['"]?[:= ] *['"]?([\w./:@-]+)""")


@dataclass(frozen=True)
class Failure:
    expected: str
    seen: str
    last_command: str
    last_output: str


def to_blame(
    aliases: Mapping[str, str], pods: list[Fields], typed: list[str], failure: Failure
) -> str:
    """`aliases` has the version that really runs for each image, where that is known to differ."""
    named = set(map(short_name, _IMAGE.findall(str([typed, [pod.spec for pod in pods]]))))
    for image, version in aliases.items():
        if (image in named or image in str(typed)) and (how := _how(image, version, pods, failure)):
            cause = f"This needs the real {image}, which is here an alias {how}."
            return f"{cause}\nRun it online with --sources upstream."
    return ""


def _how(image: str, version: str, pods: list[Fields], failure: Failure) -> str:
    if version and re.search(rf"(?<![\d.]){re.escape(version)}(?![\d-])", failure.seen):
        return f"of version {version}"
    is_from_inside = bool(_ASKS_A_CONTAINER.search(failure.last_command))
    line = "".join(re.findall(r":v?(\d+\.\d+)", image))
    is_about_it = line in failure.expected.replace(image.rpartition("/")[2], "")
    if is_from_inside and line and is_about_it and line not in failure.seen:
        return "of another version"
    containers = (each for pod in pods for each in pod.status.get("containerStatuses", []))
    ends = (c.state.get("terminated") or c.lastState.get("terminated") or {} for c in containers)
    said = [failure.last_output * is_from_inside, *(end.get("message", "") for end in ends)]
    lacks = _LACKS.search("\n".join(said))
    return f"that lacks something ({lacks[0]})" if lacks else ""
