"""junit.xml, a suite for each lab of each cell, in what Ant's schema and Jenkins's both allow."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from kindlab.claims.verdict import Verdict
from kindlab.report import passages
from kindlab.report.failure import headline, sections
from kindlab.report.model import Report, Result, counted
from kindlab.text.plain import printable

_KINDS = {True: "Erratum", False: "Minor erratum"}
_LEFT_OUT = "It was left out, since the change does not touch it."


def render(cells: Sequence[Report]) -> str:
    root = Element("testsuites")
    counting = {cell.label for cell in counted(cells)}
    for cell in cells:
        labs = defaultdict(list)
        not_run = [Result(id_, Verdict.ERROR, reason="It was not run.") for id_ in cell.not_run]
        troubles = [Result("kindlab/run", Verdict.ERROR, reason=why) for why in cell.troubles]
        # Not applying, they count as skipped under --strict too.
        left_out = [
            Result(it, Verdict.BLOCKED, reason=_LEFT_OUT, applies=False) for it in cell.left_out
        ]
        for result in [*cell.claims, *not_run, *troubles, *left_out]:
            labs[result.lab].append(result)
        for lab, results in labs.items():
            # Viewers tell tests apart by class and name, so those must differ between cells.
            name = f"{lab} ({cell.label})" if len(cells) > 1 else lab
            _add_suite(root, name, cell, results, cell.label in counting)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_suite(root: Element, name: str, cell: Report, results: list[Result], counts: bool) -> None:
    suite = _add(root, "testsuite", name=name, package=results[0].lab, id=len(root))
    properties = _add(suite, "properties")
    for key, value in {"cell": cell.label, **cell.environment}.items():
        if value and key != "substitutions":
            _add(properties, "property", name=key, value=value)
    for change in cell.environment["substitutions"]:
        value = "{what}: {used} instead of {pinned} ({why})".format_map(change)
        _add(properties, "property", name="substitution", value=value)
    for result in results:
        case = _add(suite, "testcase", name=result.id, classname=name, time=f"{result.seconds:.2f}")
        _add_outcome(case, result, cell.fails_on(result), counts)
    errata = sorted(results, key=lambda result: not result.is_serious)
    told = [
        f"{_KINDS[r.is_serious]} {r.id}: {text}" for r in errata for text in r.scoped_corrections
    ]
    told += [f"Changed {r.id}: {passages.changed_places(r)}" for r in results if r.has_changed]
    _add(suite, "system-out", "\n".join(told))
    _add(suite, "system-err")
    suite.attrib |= {
        "tests": str(len(results)),
        "failures": str(len(suite.findall("testcase/failure"))),
        "errors": str(len(suite.findall("testcase/error"))),
        "skipped": str(len(suite.findall("testcase/skipped"))),
        "time": f"{sum(result.seconds for result in results):.2f}",
        "timestamp": _timestamp(cell.started),
        "hostname": "localhost",
    }


def _add_outcome(case: Element, result: Result, fails: bool, counts: bool) -> None:
    if fails:
        story = "\n\n".join(f"{title}:\n{text}" for title, text in sections(result))
        if counts:
            tag = "error" if result.verdict == Verdict.ERROR else "failure"
            _add(case, tag, story, type=result.verdict, message=headline(result))
        else:
            _add(case, "skipped", story, message=f"{result.verdict} canary: {headline(result)}")
    elif result.verdict == Verdict.BLOCKED:
        _add(case, "skipped", message=headline(result))


def _add(parent: Element, tag: str, text: str = "", **attributes: object) -> Element:
    element = SubElement(parent, tag, {k: printable(str(v)) for k, v in attributes.items()})
    element.text = printable(text)
    return element


def _timestamp(started: str) -> str:
    """Ant's schema requires one, and allows no time zone in it."""
    try:
        return datetime.fromisoformat(started).replace(tzinfo=None).isoformat(timespec="seconds")
    except ValueError:
        return "1970-01-01T00:00:00"
