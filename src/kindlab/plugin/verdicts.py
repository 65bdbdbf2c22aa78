"""Turns what pytest saw of an experiment into one of the five verdicts."""

import json
from collections.abc import Generator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pytest

from kindlab.claims.claim import Claim, Control
from kindlab.claims.verdict import Verdict
from kindlab.cluster import outside
from kindlab.cluster.health import sickness
from kindlab.drive import internet
from kindlab.drive.api import Api
from kindlab.drive.diagnostics import diagnose
from kindlab.drive.evidence import Evidence
from kindlab.drive.failures import CommandFailed, Mismatch
from kindlab.errors import EnvironmentFailure, KindlabError
from kindlab.host import machine
from kindlab.plugin.options import choices
from kindlab.plugin.session import bench_of, claim_in, handoff_of
from kindlab.report.failure import sections
from kindlab.report.model import Result
from kindlab.supply.pins import Pins

_EXPERIMENT = pytest.StashKey["Experiment"]()
_LAST_COMPARISON = pytest.StashKey[tuple[str, str] | None]()
_SHOWN_LENGTH = 1500
_LETTERS = {Verdict.CONFIRMED: ".", Verdict.ERRATUM: "e", Verdict.BLOCKED: "s"}


@dataclass
class Experiment:
    claim: Claim
    result: Result
    evidence: Evidence = field(default_factory=Evidence)
    api: Api | None = None  # once it has a namespace

    @property
    def went_wrong(self) -> bool:
        return self.result.verdict in {Verdict.BROKEN, Verdict.ERROR}


def experiment_of(item: pytest.Item) -> Experiment:
    if _EXPERIMENT not in item.stash:
        if not (claim := claim_in(item)):
            pytest.fail("kindlab's fixtures serve only tests marked with @claim.", pytrace=False)
        chosen = choices(item.config)
        result = Result(claim.id, Verdict.ERROR, 0, claim.statement, claim.section, [*claim.needs])
        result.rerun = chosen.rerun_command(claim.id)
        result.control = claim.control.change if chosen.controls and claim.control else None
        item.stash[_EXPERIMENT] = Experiment(claim, result)
    return item.stash[_EXPERIMENT]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    item.config.stash[_LAST_COMPARISON] = None
    if (claim := claim_in(item)) and (found := bench_of(item).obstacle_to(claim.all_needs)):
        if found.is_failure:
            raise EnvironmentFailure(found.reason)
        pytest.skip(found.reason)


def pytest_assertrepr_compare(config: pytest.Config, op: str, left: Any, right: Any) -> None:
    """Experiments put what they saw on the left, except for `in`."""
    left_text, right_text = repr(left)[:_SHOWN_LENGTH], repr(right)[:_SHOWN_LENGTH]
    if op in {"in", "not in"} and not isinstance(right, set):
        expected = f"something {'containing' if op == 'in' else 'without'} {left_text}"
        config.stash[_LAST_COMPARISON] = expected, right_text
    else:
        config.stash[_LAST_COMPARISON] = f"{op} {right_text}".removeprefix("== "), left_text


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if not claim_in(item):
        return report
    experiment = experiment_of(item)
    result = experiment.result
    if report.skipped:
        _block(item, report, result)
    elif call.when == "call":
        result.seconds = round(call.duration, 2)
        _judge(item, call.excinfo, experiment)
        _align(report, call.excinfo, experiment)
    elif call.excinfo and not (call.when == "teardown" and result.reason):
        result.verdict, result.reason = Verdict.ERROR, _reason(call.excinfo.value)
        if isinstance(call.excinfo.value, KindlabError):
            report.longrepr = result.reason
    elif call.when == "setup":
        return report
    if call.when == "teardown":
        report.user_properties += [("claim", result.id), ("verdict", str(result.verdict))]
    # Through JSON, so that xdist can carry it and the report can hold it.
    fields = asdict(result) | asdict(experiment.evidence)
    report.kindlab = json.loads(json.dumps(fields, default=str))  # type: ignore[attr-defined]
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_report_teststatus(
    report: pytest.TestReport, config: pytest.Config
) -> Generator[None, Any, Any]:
    category, letter, word = yield
    if category and (fields := getattr(report, "kindlab", None)):
        word = fields["verdict"].upper()
        letter = letter if report.failed else _LETTERS[fields["verdict"]]
    return category, "" if choices(config).own_output else letter, word


def _block(item: pytest.Item, report: pytest.TestReport, result: Result) -> None:
    said = report.longrepr[2] if isinstance(report.longrepr, tuple) else str(report.longrepr)
    result.verdict, result.reason = Verdict.BLOCKED, said.removeprefix("Skipped: ")
    if choices(item.config).forbids_blocking(result.id):
        report.outcome, report.when = "failed", "call"
        report.longrepr = f"Blocked, which --strict forbids: {result.reason}"


def _judge(
    item: pytest.Item, failure: pytest.ExceptionInfo[BaseException] | None, experiment: Experiment
) -> None:
    result = experiment.result
    control = experiment.claim.control if result.control else None
    if not failure:
        if control:
            result.verdict, result.location = Verdict.BROKEN, f"{item.path}"
            result.reason = "The experiment passed under its control: it cannot tell them apart."
        else:
            result.corrections = experiment.claim.corrections(bench_of(item).versions)
            result.verdict = Verdict.ERRATUM if result.corrections else Verdict.CONFIRMED
        return
    statements = _describe(item, failure, result)
    is_contradiction = isinstance(failure.value, AssertionError | pytest.fail.Exception)
    sick = _machine_trouble(item, experiment)
    if sick or not is_contradiction:
        result.verdict = Verdict.ERROR
        result.reason = sick or result.reason
    elif control and _is_the_claims_own(control, failure.value, statements):
        result.verdict = Verdict.CONFIRMED
    else:
        result.verdict = Verdict.BROKEN
        if control:
            result.reason = f"The control should fail on `{control.fails_on}`.\n{result.reason}"
    if experiment.api and experiment.went_wrong and not sick:
        try:
            result.diagnostics = diagnose(experiment.api)
        except EnvironmentFailure as error:
            result.diagnostics = {"events": [str(error)]}


def _machine_trouble(item: pytest.Item, experiment: Experiment) -> str:
    """Why a failure says nothing about the lesson, if so."""
    if full := machine.disk_advice(handoff_of(item.config).folder):
        return full
    needs = experiment.claim.all_needs
    if experiment.api and (sick := sickness(experiment.api, runs_pods="pods" in needs)):
        return f"The cluster failed. {sick}"
    if "internet" not in needs:
        return ""
    if fault := internet.fault_in(experiment.evidence):
        return fault
    outages = outside.unreachable(needs, Pins(choices(item.config).settings.pins))
    return " ".join(["The network failed.", *outages.values()]) if outages else ""


def _describe(
    item: pytest.Item, failure: pytest.ExceptionInfo[BaseException], result: Result
) -> list[str]:
    """Fills in what failed and where. Returns the lab's statements that were under way."""
    frames = [entry for entry in failure.traceback if Path(entry.path).parent == item.path.parent]
    frames = frames or [failure.traceback[-1]]
    statements = [str(entry.statement.deindent()).strip() for entry in frames]
    result.location = "\n".join(
        f"{entry.path}:{entry.lineno + 1}\n{statement}"
        for entry, statement in zip(frames, statements, strict=True)
    )
    error, comparison = failure.value, item.config.stash[_LAST_COMPARISON]
    result.reason = _reason(error)
    if isinstance(error, Mismatch):
        result.reason, result.expected = error.what, error.expected
        result.seen = error.seen[:_SHOWN_LENGTH]
    elif type(error) is AssertionError and comparison:
        result.reason = result.reason.partition("\n")[0]
        result.expected, result.seen = comparison
    return statements


def _is_the_claims_own(control: Control, error: BaseException, statements: list[str]) -> bool:
    quoted = "".join(control.fails_on.split())
    found = any(quoted in "".join(statement.split()) for statement in statements)
    return found and not isinstance(error, CommandFailed)


def _align(
    report: pytest.TestReport,
    failure: pytest.ExceptionInfo[BaseException] | None,
    experiment: Experiment,
) -> None:
    """Makes pytest's own outcome say the same as the verdict."""
    if not experiment.went_wrong:
        report.outcome, report.longrepr = "passed", None
        return
    report.outcome = "failed"
    if experiment.result.verdict == Verdict.ERROR:
        report.when = "setup"  # the only way to have pytest, and its JUnit file, count an error
    experiment.result.transcript = experiment.evidence.transcript
    parts = sections(experiment.result)
    add_section = getattr(report.longrepr, "addsection", None)
    if add_section and failure and not isinstance(failure.value, KindlabError):
        for title, text in parts:
            add_section(title, text)
    else:
        report.longrepr = "\n".join(f"{title}:\n{text}" for title, text in parts)


def _reason(error: BaseException) -> str:
    is_plain = isinstance(error, KindlabError | AssertionError | pytest.fail.Exception)
    return (str(error) if is_plain else f"{type(error).__name__}: {error}")[:8000]
