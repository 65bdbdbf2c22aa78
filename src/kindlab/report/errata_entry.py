"""One statement on a sheet: the passage, what happens instead, and how its author can see that."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from kindlab.claims.verdict import STALE, Severity, Verdict
from kindlab.report import passages, reproduction, steps
from kindlab.report.markdown import code, escaped, fenced, folded, prose
from kindlab.report.model import Report, Result, Sighting, version_labels, versions_limiting

_UNFOLDED_LINES = 25


def erratum(seen: list[Sighting], number: int) -> Iterator[str]:
    first = seen[0][1]
    yield f"### {number}. {_title(first)}\n"
    yield from _opening(first)
    if others := [block for passage in first.passages[1:] for block in _passage(passage)]:
        yield folded("The other passages that were tried with it", "\n".join(others))
    where: dict[str, list[Sighting]] = defaultdict(list)
    errata, examples = {}, {}
    for cell, result in seen:
        for each in result.errata or [{"correction": text} for text in result.corrections]:
            errata[each["correction"]] = each
            where[each["correction"]].append((cell, result))
        if result.verdict == Verdict.ERRATUM:
            examples[tuple(result.corrections)] = cell, result  # the last has the newest versions
    errors_first = sorted(errata.values(), key=lambda it: it.get("severity") == Severity.MINOR)
    for each in errors_first:
        yield _what_happens(each, where[each["correction"]])
    if holds := [(cell, result) for cell, result in seen if result.verdict == Verdict.CONFIRMED]:
        yield f"It holds as written with {versions_of(holds)}.\n"
    yield from (f"**Note:** {prose(text)}\n" for text in first.notes)
    # One that shows several errata makes another that shows some of them needless.
    needed = [it for key, it in examples.items() if not any({*key} < {*more} for more in examples)]
    for example in needed:
        yield from _evidence(example, f"errata-{number}", is_the_only=len(needed) == 1)
    for wording in filter(None, (each.get("wording") for each in errors_first)):
        yield f"**Proposed wording:**\n\n{_quoted(wording, prose(wording))}"
    yield f"<sub>{escaped(first.id)}</sub>\n"


def note(seen: list[Sighting]) -> Iterator[str]:
    first = seen[0][1]
    yield f"### {_title(first)}\n"
    yield from _opening(first)
    yield from (f"{prose(text)}\n" for text in first.notes)


def versions_of(seen: Iterable[Sighting]) -> str:
    return escaped("; ".join(dict.fromkeys(versions_in(cell, [result]) for cell, result in seen)))


def versions_in(cell: Report, results: Iterable[Result]) -> str:
    """Only those that these claims had to do with, so that Helm is not blamed for an add-on."""
    used = {key for result in results for key in _tools_of(result)}
    labels = version_labels(cell.environment)
    named = [f"{labels[key]} {cell.environment[key]}" for key in labels if _plain(key) in used]
    return ", ".join(named) or cell.label


def _tools_of(result: Result) -> Iterator[str]:
    """By their keys in a report's environment."""
    if result.namespace or result.steps:
        yield "kubernetes"
    for need in result.needs:
        yield _plain(f"{need.partition(':')[2]}_chart" if ":" in need else f"{need}_addon")
    commands = [step.get("command", "") for step in result.transcript]
    if not commands or any(re.search(r"\bhelm ", command) for command in commands):
        yield "helm"


def _plain(key: str) -> str:
    return key.replace("-", "_")


def _title(result: Result) -> str:
    section = prose(result.section)
    if not result.passages:
        return section or "The lesson as a whole"
    return f"Line {result.passages[0]['line']}" + (f" ({section})" if section else "")


def _opening(result: Result) -> Iterator[str]:
    """Only the first passage, which is the one in dispute."""
    first = result.passages[0] if result.passages else {}
    yield from _passage(first)
    if first.get("changed") or not first.get("text"):
        at = f" ({code(passages.place(first))})" if first else ""
        yield f"**The statement, in our words**{at}: {prose(result.statement)}\n"


def _passage(passage: dict[str, Any]) -> Iterator[str]:
    if passage.get("changed"):
        yield f"{code(passages.place(passage))}: **{passages.CHANGED}**\n"
    elif text := passage.get("text"):
        yield f"{code(passages.place(passage))}:\n\n{_quoted(text, escaped(text))}"


def _quoted(text: str, as_one_line: str) -> str:
    return fenced(text.strip("\n")) if "\n" in text.strip() else f"> {as_one_line}\n"


def _what_happens(erratum: dict[str, Any], where: list[Sighting]) -> str:
    limit = f" on {code(scope)}" if (scope := versions_limiting(erratum)) else ""
    verb = "Seen" if erratum.get("observed") else "Tried"
    seen = f"*{verb} with {versions_of(where)}.*"
    return f"**What happens{limit}:** {prose(erratum['correction'])} {seen}\n"


def _evidence(example: Sighting, namespace: str, *, is_the_only: bool) -> Iterator[str]:
    cell, result = example
    for step in result.steps_with(*STALE):
        yield f"{code(steps.place(result, step))}:\n\n{fenced(steps.story(step), 'diff')}"
    if result.steps:
        return
    if output := reproduction.shown(result, namespace):
        yield fenced(output, "console")
    if result.demo:
        commands = reproduction.to_paste(result, namespace)
    elif commands := reproduction.as_typed(result):
        yield (
            f"These commands start in an empty namespace called `{reproduction.NAMESPACE}`, in a "
            f"copy of {code(f'manifests/{result.lab}/')}. Let each rollout settle before you "
            "go on.\n"
        )
    else:
        return
    title = "To see it yourself" + ("" if is_the_only else f", on {cell.label}")
    labels = version_labels(cell.environment)
    if addons := [need for need in result.needs if need in labels.values()]:
        title += f", on a cluster that has the usual install of {' and '.join(addons)}"
    if commands.count("\n") < _UNFOLDED_LINES:
        yield f"{escaped(title)}:\n\n{fenced(commands, 'sh')}"
    else:
        yield folded(title, fenced(commands, "sh"))
    if given := [
        step["command"].partition("=")[0] for step in result.demo if step.get("stands_in")
    ]:
        yield f"Our run had a local stand-in for {' and '.join(code(f'${it}') for it in given)}.\n"
