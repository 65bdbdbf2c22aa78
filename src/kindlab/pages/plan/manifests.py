"""What a text says of objects and images. Templates and parts of files are no valid YAML."""

import re

from kindlab.course.image_names import REFERENCE, short_name

_IMAGE = re.compile(r"""(?:^[ \t-]*|[{,] *)"?image"?: *["']?([^\s"',}]+)""", re.MULTILINE)
_OF_A_CHART = re.compile(
    r"""repository: *["']?([^\s"']+)["']?\n(?:.*\n){0,4}? *tag: *["']?([\w.-]+)"""
)
_OF_KUSTOMIZE = re.compile(r"""[nN]ame: *["']?([^\s"']+)["']?\n *newTag: *["']?([\w.-]+)""")
_NAME = re.compile(
    r"""^metadata:.*\n(?:[ \t#].*\n|\n)*? {1,4}name: *["']?([^"'\n#]*[^"'\s#])""", re.M
)
KIND = re.compile(r"^kind: *(\w+)", re.MULTILINE)
_ELISION = re.compile(r"^[ \t#-]*(?:[\[(<]?(?:\.\.\.|…)[\])>]?|<snip>)[ \t]*$", re.MULTILINE)


def has_elision(text: str) -> bool:
    return bool(_ELISION.search(text))


def is_whole(text: str) -> bool:
    """Whether it is a manifest that could be applied."""
    has_head = re.search(r'^(?:apiVersion| {0,4}"apiVersion"):', text, re.MULTILINE)
    has_body = re.search(
        r'^(?:metadata|items|resources|\w+Generator| {0,4}"metadata"):', text, re.M
    )
    return bool(has_head and has_body) and not has_elision(text)


def names_in(text: str) -> list[str]:
    return _NAME.findall(text + "\n")


def identity(text: str) -> tuple[list[str], list[str]]:
    return KIND.findall(text), names_in(text)


def images_in(text: str) -> list[str]:
    pairs = [*_OF_A_CHART.findall(text), *_OF_KUSTOMIZE.findall(text)]
    return valid_images([*_IMAGE.findall(text), *(f"{name}:{tag}" for name, tag in pairs)])


def valid_images(names: list[str]) -> list[str]:
    return [
        name if "@" in name else short_name(name) for name in names if REFERENCE.fullmatch(name)
    ]
