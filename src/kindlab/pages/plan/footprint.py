"""What a step changes and which images it starts, by its words and the files that it reads."""

import re
from pathlib import PurePosixPath

from kindlab.pages.plan import manifests
from kindlab.pages.plan.model import Action, Page, Step
from kindlab.pages.read import programs

_VERSION_OF_A_NEW_CHART = "1.16.0"  # of the nginx that `helm create` deploys
_CANNOT_PULL = re.compile(r"ErrImagePull|ImagePullBackOff")
_OF_THE_MACHINE = programs.INSTALLERS | programs.CLUSTER_MAKERS | programs.EDITORS


def note(step: Step, has_made_a_chart: bool) -> None:
    effects = step.effects
    script, text = effects.script, "\n---\n".join([*effects.script.heredocs, step.reads])
    step.changes |= script.assigned | {PurePosixPath(path).name for path in script.written}
    for call in script.calls:
        if (
            call.program in programs.EDITORS | {"cd", "mkdir", "cp", "mv", "tee"}
            or "-i" in call.words[1:2]
        ):
            step.changes.add(PurePosixPath(call.words[-1]).name)
        elif call.program not in programs.READERS | programs.SILENT | _OF_THE_MACHINE:
            is_tool = call.program in {"kubectl", "helm", "exit", "clear"}
            step.is_opaque |= not (is_tool or effects.only_reads or effects.opens_a_shell)
        step.is_opaque |= call.words[1:3] == ("addons", "enable")
    for tool in effects.tools:
        if tool.verb == "repo add" or (tool.is_helm and tool.verb == "create"):
            step.changes |= set(tool.words[:1])
        if tool.verb in {"port-forward", "proxy"}:
            step.changes |= {"localhost", "127.0.0.1"}
        step.is_opaque |= tool.verb in {"config use-context", "config set-context"}
        step.images += manifests.valid_images(tool.values("--image"))
    for tool in (tool for tool in effects.changes if not tool.has("--rm")):
        names = {*tool.names, *tool.values("--name"), *manifests.names_in(text)} - {""}
        step.changes |= names if not tool.files or tool.is_helm else set(manifests.names_in(text))
        installs = tool.is_helm and tool.verb in {"install", "upgrade"}
        step.is_opaque |= installs or not (names and (text.strip("\n-") or not tool.files))
        if tool.verb == "set image":
            step.images += manifests.valid_images([w.partition("=")[2] for w in tool.words])
        if installs:
            step.images += _of_a_release(
                tool.values("--set", "--set-string"), text, has_made_a_chart
            )
    if effects.changes or "sed" in effects.programs or not effects.tools:
        is_deleting = all(tool.verb == "delete" for tool in effects.changes) and effects.changes
        step.images += [] if is_deleting else _named_in(f"{step.command}\n{text}", step)
    step.images = list(dict.fromkeys(step.images))


def images_meant_to_be_missing(page: Page) -> set[str]:
    """Those that the page brings in last before it shows that a pull has failed."""
    seen: set[str] = set()
    latest: list[str] = []
    missing: set[str] = set()
    for step in (step for each in page.sequence for step in each.steps):
        if step.action == Action.RUN and step.effects.changes:
            latest = [image for image in step.images if image not in seen] or latest
            seen |= set(step.images)
        if _CANNOT_PULL.search(step.shown_text):
            missing |= set(latest)
    return missing


def _named_in(text: str, step: Step) -> list[str]:
    patched = re.findall(r"""/image\\?["'], *\\?["']?value\\?["']?: *\\?["']([^"'\\]+)""", text)
    replaced = (
        re.findall(r"[a-z]+:v?\d[\w.-]*", step.command) if "sed" in step.effects.programs else []
    )
    return manifests.images_in(text) + manifests.valid_images(patched + replaced)


def _of_a_release(sets: list[str], text: str, has_made_a_chart: bool) -> list[str]:
    given = dict(pair.partition("=")[::2] for each in sets for pair in each.split(","))
    repositories = re.findall(r"""repository: *["']?([^\s"']+)""", text)
    versions = re.findall(r"""^(?:appVersion| +tag): *["']?([\w.-]+)""", text, re.MULTILINE)
    if has_made_a_chart:
        repositories, versions = [*repositories, "nginx"], [*versions, _VERSION_OF_A_NEW_CHART]
    repository = given.get("image.repository") or "".join(repositories[:1])
    tags = [given["image.tag"]] if "image.tag" in given else versions
    return manifests.valid_images(
        [given.get("image", ""), *(f"{repository}:{tag}" for tag in tags)]
    )
