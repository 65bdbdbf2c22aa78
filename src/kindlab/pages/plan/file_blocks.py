"""Which file a block stands for, and whether it is all of it."""

import re
from dataclasses import dataclass

from kindlab.pages.plan import manifests, prose
from kindlab.pages.plan.folder import Folder
from kindlab.pages.read.markdown import Code
from kindlab.pages.read.session import PLAIN_LANGUAGES, SHELL_LANGUAGES, looks_like_output

_SUFFIXES = {
    "yaml": (".yaml", ".yml", ".tpl"),
    "yml": (".yaml", ".yml", ".tpl"),
    "json": (".json",),
}
_MAY_BE_YAML = {*PLAIN_LANGUAGES, *SHELL_LANGUAGES, "helm", "go", "gotemplate"}
_BEGINS_AS_YAML = re.compile(r"(?:[ \t]*(?:#.*|---|\{\{.*)?\n)*[ -]*[\w.-]+:(?:\s|$)")
_TREE = re.compile(r"[├└│]|^ *[\w.-]+/ *$", re.MULTILINE)


@dataclass(frozen=True)
class Surroundings:
    before: str  # the paragraph that leads up to it
    after: str
    edited: str  # by the command just before it
    applied: list[str]  # by the next commands, and not there beside the page


def titled(code: Code) -> str:
    """The file that the fence, or its own first line, names."""
    first = re.match(r"\s*(?:#|//) *(?:[\w ]{1,12}: *)?(\S+)\s*\n", code.text)
    said = code.info.replace(":", " ") + (
        f" {first[1]}" if first and "Source:" not in first[0] else ""
    )
    return "".join(prose.files_in(said)[:1])


def name_of(code: Code, around: Surroundings, folder: Folder) -> str:
    is_manifest = manifests.is_whole(code.text)
    if _TREE.search(code.text) or looks_like_output(code.text.lstrip().partition("\n")[0]):
        return ""
    if code.text.startswith("# Source: "):  # Helm has rendered it
        return ""
    if title := titled(code):
        return folder.full_path(title)
    named = [name for name in prose.files_in(around.before) if _suits(code, name)]
    wanted = [name for name in around.applied if _suits(code, name)]
    if named:
        # Of several, the one that is about to be used, or else the one nearest to the block.
        name = next((each for each in named if each in wanted), named[-1])
        return _with_folder(name, around.before, folder)
    if around.edited and _suits(code, around.edited):
        return around.edited
    for name in prose.files_in(prose.sentences(around.after)[0]):
        if _suits(code, name) and not folder.has_made(name) and prose.CREATION.search(around.after):
            return name
    if not is_manifest:
        return ""
    unwritten = [name for name in wanted if not folder.text_of(name)]
    return "".join(unwritten[:1]) or folder.holding(code.text) or "".join(wanted[:1])


def is_all_of(name: str, code: Code, around: Surroundings, folder: Folder, earlier: str) -> bool:
    """`earlier` is the file's text so far, if that is known."""
    if manifests.is_whole(code.text):
        return True
    if manifests.has_elision(code.text) or manifests.is_whole(earlier):
        return False
    is_of_objects = name.endswith((".yaml", ".yml")) and re.search(
        r"^(?:apiVersion|kind|spec|metadata|containers|template|data|[ -]+\S.*):",
        code.text.lstrip("\n")[:200].partition("\n")[0],
    )
    is_of_a_chart = re.search(r"values|Chart\.yaml|kustomization", name) or "{{" in code.text
    if is_of_objects and not is_of_a_chart:
        return False
    exists = bool(earlier) or folder.has_made(name)
    is_new = prose.CREATION.search(prose.sentences(around.before)[-1]) and not earlier
    if exists and not is_new and prose.ADDITION.search(around.before):
        return False
    # A new text has every key of the old one. Otherwise only the changed lines are shown.
    keys = set(re.findall(r"^([\w-]+):", code.text, re.MULTILINE))
    old_keys = set(re.findall(r"^([\w-]+):", earlier, re.MULTILINE))
    return not keys < old_keys and not (name.endswith("Chart.yaml") and "name" not in keys)


def is_script(code: Code, before: str) -> bool:
    """A block of commands that the reader is to save rather than type."""
    names = [titled(code), *prose.files_in(prose.sentences(before)[-1])]
    is_named = any(
        name.endswith(".sh") and name not in code.text.partition("\n")[2] for name in names
    )
    is_meant = code.text.startswith("#!") or titled(code) or prose.CREATION.search(before)
    return bool(is_named and is_meant and not re.search(r"\.sh\b", code.lines[0].partition("#")[0]))


def _suits(code: Code, name: str) -> bool:
    if code.language in _SUFFIXES:
        return name.endswith(_SUFFIXES[code.language])
    if name.endswith((".yaml", ".yml")):
        return code.language in _MAY_BE_YAML and bool(_BEGINS_AS_YAML.match(code.text))
    return code.language not in SHELL_LANGUAGES or name.endswith((".sh", ".env"))


def _with_folder(name: str, paragraph: str, folder: Folder) -> str:
    """As in "the `values.yaml` in `mychart/charts/db`"."""
    for span in prose.code_spans(paragraph) if "/" not in name else ():
        if re.fullmatch(r"[\w-]+(?:/[\w-]+)*/?", span) and "/" in span and folder.has_made(span):
            return f"{span.rstrip('/')}/{name}"
    return folder.full_path(name)
