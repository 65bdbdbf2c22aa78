"""Turns what pytest saw of an experiment into one of the five verdicts."""

import dis
import inspect
import json
from collections.abc import Generator
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import pytest

from kindlab.claims.claim import Control, worst_of
from kindlab.claims.verdict import STALE, Severity, Status, Verdict
from kindlab.cluster import namespaces
from kindlab.drive.diagnostics import diagnose
from kindlab.drive.failures import CommandFailed, Mismatch, MissingNeed
from kindlab.errors import EnvironmentFailure, KindlabError, UsageError
from kindlab.plugin import blame, explanation
from kindlab.plugin.collection import Refused, claim_in
from kindlab.plugin.experiment import Experiment, experiment_of
from kindlab.plugin.options import run_options
from kindlab.plugin.session import prepared_of
from kindlab.plugin.watchdog import begin_once_well
from kindlab.report import steps
from kindlab.report.failure import sections
from kindlab.report.model import Result
from kindlab.report.redaction import redacted
from kindlab.text import redaction
from kindlab.text.plain import printable

_Failure = pytest.ExceptionInfo[BaseException]
_LETTERS = {Verdict.CONFIRMED: ".", Verdict.ERRATUM: "e", Verdict.BLOCKED: "s"}
_NO_WORK = {"RESUME", "NOP", "LOAD_CONST", "LOAD_SMALL_INT", "RETURN_VALUE", "RETURN_CONST"}
_CAPTURED_LENGTH = 20_000


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if not (claim := claim_in(item)) or isinstance(item, Refused):
        return
    prepared = prepared_of(item)
    if found := prepared.obstacle_to(claim.all_needs):
        if found.is_failure:
            raise EnvironmentFailure(found.reason)
        pytest.skip(found.reason)
    if (about := claim.applies_to) and not about.applies_to(versions := prepared.all_versions):
        experiment_of(item).result.applies = False
        pytest.skip(f"It is about {about.scope}, and does not apply to {about.among(versions)}.")
    begin_once_well(experiment_of(item))


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> None:
    code = (
        dis.get_instructions(inspect.unwrap(pyfuncitem.function)) if claim_in(pyfuncitem) else None
    )
    if code and {step.opname for step in code} <= _NO_WORK:
        raise UsageError("The experiment is empty, so it shows nothing.", "Write its steps.")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if not claim_in(item):
        return report
    experiment, failure = experiment_of(item), call.excinfo
    result, was_wrong = experiment.result, experiment.went_wrong
    if call.when == "teardown":
        if failure and not was_wrong:
            result.verdict, result.reason = Verdict.ERROR, explanation.reason_for(failure.value)
        report.user_properties += [("claim", result.id), ("verdict", str(result.verdict))]
    elif failure and isinstance(failure.value, pytest.skip.Exception):
        result.verdict, result.reason = Verdict.BLOCKED, str(failure.value)
    elif call.when == "call" or failure:
        result.seconds = result.seconds or round(call.duration, 2) * (call.when == "call")
        _judge(item, failure, experiment, is_set_up=call.when == "call")
    else:
        return report
    safe = _for_the_report(experiment)
    _align(item, report, failure, safe)
    # Through JSON, so that xdist can carry it and the report can hold it.
    report.kindlab = json.loads(json.dumps(asdict(safe), default=str))  # type: ignore[attr-defined]
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_report_teststatus(
    report: pytest.TestReport, config: pytest.Config
) -> Generator[None, Any, Any]:
    category, letter, word = yield
    if category and (fields := getattr(report, "kindlab", None)):
        word = fields["verdict"].upper()
        letter = letter if report.failed else _LETTERS[fields["verdict"]]
    return category, "" if run_options(config).own_output else letter, word


def _judge(
    item: pytest.Item, failure: _Failure | None, experiment: Experiment, *, is_set_up: bool
) -> None:
    result = experiment.result
    error = experiment.abort or (failure.value if failure else None)
    statements = []
    is_page = experiment.claim.is_page
    if failure and not is_page and (is_set_up or explanation.lab_frames(item, failure)):
        statements = explanation.describe(item, failure, result)
    if error and (experiment.abort or not statements):
        result.reason = explanation.reason_for(error)
    control = experiment.claim.control if result.control else None
    is_contradiction = bool(statements) and _is_contradiction(error, is_set_up)
    is_expected = bool(control and is_contradiction and _fails_on(control, error, statements))
    has_failed = not is_expected if control else bool(error or result.steps_with(*STALE))
    if experiment.began and (
        trouble := blame.machine_trouble(item, experiment, has_failed=has_failed)
    ):
        result.verdict, result.reason, result.steps = Verdict.ERROR, trouble, []
        return
    try:
        if isinstance(error, MissingNeed):
            result.verdict = Verdict.BLOCKED
        elif error and not is_contradiction:
            result.verdict = Verdict.ERROR
        elif is_page:
            _judge_page(experiment)
        elif not has_failed:
            _acquit(item, experiment)
        elif lack := blame.missing_need(item, experiment):
            result.verdict, result.reason = Verdict.BLOCKED, lack
        else:
            _convict(item, experiment, control, has_passed=not error)
    except EnvironmentFailure as problem:
        result.verdict, result.reason = Verdict.ERROR, f"The cluster failed. {problem}"
    if result.verdict == Verdict.BLOCKED:
        result.expected = result.seen = result.diff = None
    if (api := experiment.api) and result.verdict not in {Verdict.CONFIRMED, Verdict.ERRATUM}:
        with suppress(EnvironmentFailure):
            result.diagnostics = diagnose(api, namespaces.touched(api, experiment.other_namespaces))


def _judge_page(experiment: Experiment) -> None:
    from kindlab.pages import account  # late, since it brings in all that runs a page

    result = experiment.result
    result.verdict = account.verdict(result.steps, only_warns=experiment.only_warns)
    if result.verdict == Verdict.ERRATUM:
        told = (steps.summary(result, step) for step in result.steps_with(*STALE))
        result.corrections = [redacted(it, frozenset(experiment.evidence.secrets)) for it in told]
        result.severity = Severity.ERROR if result.steps_with(Status.FAILED) else Severity.MINOR
    elif result.verdict != Verdict.CONFIRMED:
        first = next(iter(result.newly_stale or result.steps_with(Status.BLOCKED)), None)
        result.reason = steps.summary(result, first) if first else "No step of the page can be run."
        result.location = steps.place(result, first) if first else None


def _is_contradiction(error: BaseException | None, is_set_up: bool) -> bool:
    """A fixture's own `assert` guards a premise, but its waits and commands are the lesson's."""
    if isinstance(error, pytest.xfail.Exception):
        return False
    return isinstance(error, AssertionError | pytest.fail.Exception if is_set_up else Mismatch)


def _fails_on(control: Control, error: BaseException | None, statements: list[str]) -> bool:
    quoted = "".join(control.fails_on.split())
    found = any(quoted in "".join(statement.split()) for statement in statements)
    return found and not isinstance(error, CommandFailed)


def _acquit(item: pytest.Item, experiment: Experiment) -> None:
    result = experiment.result
    if not result.control:
        _note_errata(item, experiment)
    elif not experiment.has_read_control:
        result.verdict = Verdict.BROKEN
        result.reason = f"It fails without asking for the `control` fixture.\n{result.reason}"
        return
    result.verdict = Verdict.ERRATUM if result.corrections else Verdict.CONFIRMED
    has_pods = experiment.api and "pods" in experiment.claim.all_needs
    if has_pods and (lack := blame.shortage(item, experiment)):
        experiment.evidence.warn(lack.reason.partition("\n")[0])


def _note_errata(item: pytest.Item, experiment: Experiment) -> None:
    """An experiment that does not observe them leaves only their declared scopes to go by."""
    result, versions = experiment.result, prepared_of(item).all_versions
    if observed := experiment.as_written:
        errata = observed.errata
        for surprise in observed.surprises:
            experiment.evidence.warn(surprise)
    else:
        errata = [erratum for erratum in experiment.claim.errata if erratum.applies_to(versions)]
    result.corrections = [erratum.correction for erratum in errata]
    result.severity = worst_of(errata)
    result.errata = [
        {
            "correction": erratum.correction,
            "severity": erratum.severity,
            "scope": erratum.scope if erratum.applies_to(versions) else None,
            "wording": erratum.wording,
            "observed": bool(observed),
        }
        for erratum in errata
    ]


def _convict(
    item: pytest.Item, experiment: Experiment, control: Control | None, *, has_passed: bool
) -> None:
    result = experiment.result
    result.verdict = Verdict.BROKEN
    if has_passed:
        result.location = f"{item.path}"
        result.reason = "The experiment passed under its control: it cannot tell them apart."
    elif control:
        result.reason = f"The control should fail on `{control.fails_on}`.\n{result.reason}"


def _for_the_report(experiment: Experiment) -> Result:
    result, evidence = experiment.result, experiment.evidence
    result.transcript, result.figures = evidence.transcript, evidence.figures
    result.timelines, result.warnings = evidence.timelines, evidence.warnings
    result.demo = evidence.demo
    return redacted(result, frozenset(evidence.secrets))


def _align(
    item: pytest.Item, report: pytest.TestReport, failure: _Failure | None, result: Result
) -> None:
    """Makes pytest's own outcome say the same as the verdict, and no more than the report does."""
    known, options = experiment_of(item).evidence.secrets, run_options(item.config)
    vars(report).pop("wasxfail", None)
    report.sections = [
        (title, printable(redaction.redacted(text, _CAPTURED_LENGTH, known)))
        for title, text in report.sections
    ]
    if report.when == "teardown":
        if failure:
            report.outcome = "failed"
            report.longrepr = printable(explanation.reason_for(failure.value))
    elif result.verdict in {Verdict.CONFIRMED, Verdict.ERRATUM}:
        report.outcome, report.longrepr = "passed", None
    elif result.verdict != Verdict.BLOCKED:
        # Only "at setup" does pytest, and its JUnit file, count an error.
        report.outcome, report.when = (
            "failed",
            "setup" if result.verdict == Verdict.ERROR else "call",
        )
        story = [f"{title}:\n{text}" for title, text in sections(result)]
        report.longrepr = "\n".join([*story, *_traceback(failure)])
    elif result.must_run and options.forbids_blocking(result.id):
        report.outcome, report.when = "failed", "call"
        report.longrepr = printable(f"Blocked, which --strict forbids: {result.reason}")
    else:
        line = experiment_of(item).claim.line
        report.outcome = "skipped"
        report.longrepr = (str(item.path), line, printable(f"Skipped: {result.reason}"))


def _traceback(failure: _Failure | None) -> list[str]:
    """For a slip in the code. It leaves out values, which pytest would cut before redaction."""
    expected = KindlabError | AssertionError | pytest.fail.Exception | pytest.FixtureLookupError
    if not failure or isinstance(failure.value, expected):
        return []
    return ["Calls:", *(f"{entry.path}:{entry.lineno + 1}" for entry in failure.traceback[-8:])]
