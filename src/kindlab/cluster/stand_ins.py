"""Tells when a failure comes from an image that only stands in for the one that a lesson names."""

import re
from collections.abc import Mapping

from kindlab.course.image_names import short_name
from kindlab.drive.objects import Fields

# A program or a file of the real image that the stand-in lacks, as a shell or the runtime says it.
_LACKS = re.compile(
    r"[\w.-]+: (?:command |applet )?not found|executable file not found"
    r"|/(?:etc|usr|s?bin)/\S*: [Nn]o such file or directory"
)
_IMAGE = re.compile(r"""image['"]?[:= ] *['"]?([\w./:@-]+)""")


def to_blame(
    aliases: Mapping[str, str],
    pods: list[Fields],
    typed: list[str],
    expected: str,
    seen: str,
    last_output: str,
) -> str:
    """`aliases` has the version that really runs for each image, where that is known to differ."""
    named = _IMAGE.findall(str([typed, [pod.spec for pod in pods]]))
    used = set(map(short_name, named))
    ends = (c.state.get("terminated") or c.lastState.get("terminated") for c in _containers(pods))
    symptoms = "\n".join([seen, last_output, *(end.get("message", "") for end in ends if end)])
    for image, version in aliases.items():
        if image not in used and image not in str(typed):
            continue
        line = "".join(re.findall(r":v?(\d+\.\d+)", image))
        if _names(version, seen):
            what = f"an alias of version {version}"
        elif line and line in expected and line not in seen and not _names(image, expected):
            what = "an alias of another version"
        elif lacks := _LACKS.search(symptoms):
            what = f"an alias that lacks something: {lacks[0]}"
        else:
            continue
        cause = f"This needs the real {image}, which is here {what}."
        return f"{cause}\nRun it online with --sources upstream."
    return ""


def _containers(pods: list[Fields]) -> list[Fields]:
    return [each for pod in pods for each in pod.status.get("containerStatuses", [])]


def _names(word: str, text: str) -> bool:
    return bool(word and re.search(rf"(?<![\d.]){re.escape(word)}(?![\d-])", text))
