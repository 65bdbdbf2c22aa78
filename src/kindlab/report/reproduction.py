"""A transcript as a lesson's author would have typed it, without what only the harness needs."""

import re
import textwrap
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from kindlab.report.failure import with_input
from kindlab.report.model import Result
from kindlab.text.plain import shortened

NAMESPACE = "demo"
_OUTPUT_LINES, _LINE_WIDTH = 4, 220
_HOUSEKEEPING = re.compile(
    r'cd "\$\(mktemp -d\)"|kubectl wait |kubectl rollout status '
    r"|(copy=\$\(mktemp\) .*)?kubectl config set-context --current"
    rf"|kubectl create namespace {NAMESPACE}$|cp /\S+/downloads/"
)
_WAITS = ("waited ", "recording ")
# Lines that say no more than that the command worked.
_CHATTER = re.compile(
    r"---$|# Source: |level=\w+ |(NAME|LAST DEPLOYED|NAMESPACE|DESCRIPTION|TEST SUITE): "
    r"|STATUS: deployed$|REVISION: 1$|Pulled: |Pushed: "
    r"|.*Happy Helming|Successfully packaged|Creating \S+$|Hang tight|\.\.\.Successfully"
    r"|\S+ (created|patched|labeled|annotated|edited|exposed|scaled|image updated)$"
    r"|.* (has been added to your repositories|deleted( from \S+ namespace)?)$|diff -u -N "
)
_PATHS = {
    re.compile(pattern): plain
    for pattern, plain in {
        r"/[^\s\"'=:]*/scratch/[^\s\"']*?/(?:work|empty)\b": ".",
        r"/[^\s\"'=:]*/scratch/[^\s\"']*?/home\b": "~",
        r"/[^\s\"'=:]*/(LIVE|MERGED)-\d+": r"\1",
        r"(?<![\w.])/[^\s\"'=:]*/bin/python[\d.]*": "python3",
    }.items()
}


def to_paste(result: Result, namespace: str) -> str:
    """Its demo, with the start that the harness gave it."""
    start = ['cd "$(mktemp -d)"']
    if result.namespace:
        start += [f"kubectl create namespace {namespace}"]
        start += [f"kubectl config set-context --current --namespace={namespace}"]
    steps = (tidied(step, result.namespace, namespace) for step in result.demo)
    return "\n".join([*start, *(with_input(step["command"], step["stdin"]) for step in steps)])


def shown(result: Result, namespace: str) -> str:
    """The steps of its demo that make the point, as a terminal showed them."""
    steps = (tidied(step, result.namespace, namespace) for step in result.demo if "output" in step)
    return "\n".join(
        f"$ {textwrap.indent(step['command'], '  ').lstrip()}\n{step['output']}".rstrip()
        for step in steps
    )


def as_typed(result: Result) -> str:
    """For a claim with no demo: its whole transcript, with what was printed in comments."""
    steps = (tidied(step, result.namespace, NAMESPACE) for step in result.transcript)
    told = ("\n".join(_lines(step)) for step in steps)
    # An experiment that polls reads the same thing again and again.
    return "\n".join(text for text, _ in groupby(filter(None, told)))


def tidied(step: dict[str, Any], namespace: str | None, instead: str) -> dict[str, Any]:
    """A step without the paths and the namespace that only this run had."""

    def tidy(text: str) -> str:
        for pattern, plain in _PATHS.items():
            text = pattern.sub(plain, text)
        return text.replace(namespace, instead) if namespace else text

    return {key: tidy(value) if isinstance(value, str) else value for key, value in step.items()}


def _lines(step: dict[str, Any]) -> Iterator[str]:
    if "note" in step:
        if not step["note"].startswith(_WAITS):
            yield f"# {shortened(step['note'], _LINE_WIDTH)}"
        return
    if _HOUSEKEEPING.match(step["command"]) and not step["status"]:
        return
    yield with_input(step["command"], step["stdin"])
    yield from (f"#   {shortened(line, _LINE_WIDTH)}" for line in _telling_output(step))
    if step["status"]:
        yield f"#   exit status {step['status']}"


def _telling_output(step: dict[str, Any]) -> list[str]:
    errors = _without_chatter(step["stderr"])
    if len(errors) > _OUTPUT_LINES:
        errors = [*errors[: _OUTPUT_LINES - 2], "...", errors[-1]]
    is_json = step["stdout"].lstrip().startswith(("{", "["))
    printed = [] if is_json else _without_chatter(step["stdout"])
    # The start of a long output rarely holds the point, so it is all or nothing.
    return (printed if len(printed) <= _OUTPUT_LINES else []) + errors


def _without_chatter(output: str) -> list[str]:
    lines = [line.strip() for line in output.partition("\nNOTES:")[0].splitlines()]
    return [line for line in lines if line and not _CHATTER.match(line)]
