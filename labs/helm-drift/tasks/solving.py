"""What the solutions share: Helm commands that work from the state that a learner has reached."""

from collections.abc import Sequence
from pathlib import Path
from shlex import quote

from kindlab import Fields
from kindlab.learn import Solution, Workshop, drift, tr

from .checks import is_pending


def solution(why: str, commands: Sequence[str]) -> Solution:
    return Solution(why + _for_helm_3(commands), commands=commands)


def after_starting_again(shop: Workshop, *commands: str) -> Solution:
    """No command brings back a deleted object, so this solution is only told."""
    why = tr(
        "An object that had to be kept was deleted, and no command brings it back. {start_again} "
        "Then these commands solve the task: {commands}",
        start_again=shop.start_again,
        commands="; ".join(f"`{command}`" for command in commands),
    )
    return Solution(why + _for_helm_3(commands))


def _for_helm_3(commands: Sequence[str]) -> str:
    """The learner's own Helm may be older than kindlab's."""
    if any("--force-replace" in command for command in commands):
        return " " + tr("On Helm 3, write --force for --force-replace --server-side=false.")
    if any("--force-conflicts" in command for command in commands):
        return " " + tr("On Helm 3, leave out --force-conflicts.")
    return ""


def is_copy(folder: Path, original: Path) -> bool:
    def files(root: Path) -> dict[Path, bytes]:
        return {p.relative_to(root): p.read_bytes() for p in root.rglob("*") if p.is_file()}

    return files(folder) == files(original)


def unedited_chart(shop: Workshop, name: str) -> str:
    """The learner's copy of one of the lab's charts, or the original if they changed it."""
    theirs, original = shop.hand_over(name), shop.manifests / name
    return (
        quote(str(original)) if theirs.exists() and not is_copy(theirs, original) else f"./{name}"
    )


def forcing(shop: Workshop, revision: Fields | None) -> str:
    """Only Helm 4 has the flag, and only for a release that it applies server-side."""
    is_server_side = revision is None or revision.get("apply_method") == "ssa"
    return " --force-conflicts" if shop.helm_major >= 4 and is_server_side else ""


def replacing(shop: Workshop) -> str:
    """Has Helm write each object whole, which drops what was added by hand and keeps its uid."""
    return " --force-replace --server-side=false" if shop.helm_major >= 4 else " --force"


def additions(shop: Workshop, name: str) -> list[str]:
    """The paths of the fields that were added by hand to a release's objects."""
    release = drift.examine(shop.api, name)
    return [
        difference.path
        for finding in (release.findings if release else [])
        for difference in finding.differences
        if difference.change == "added" and not difference.excuse
    ]


def freeing(shop: Workshop, revisions: Sequence[Fields]) -> list[str]:
    """The command, if any, that must come before an upgrade."""
    if not revisions or not is_pending(last := revisions[-1]):
        return []
    return [f"helm rollback {last.name} {last.version} -n {shop.namespace}{forcing(shop, last)}"]
