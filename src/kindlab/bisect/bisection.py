"""Chooses which releases to run, until the first change from the oldest one is pinned down."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from kindlab.bisect.finding import Finding
from kindlab.bisect.ranges import Component
from kindlab.bisect.trial import Change, Subject, Trial
from kindlab.claims.verdict import Status, Verdict
from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.host import progress
from kindlab.text.plain import shortened

_REASON_LENGTH = 200
# Runs a release. The experiment's `versions` fixture gives the versions of the second argument.
Run = Callable[[str, Mapping[str, str]], Trial]


class Bisection:
    def __init__(self, component: Component, releases: Sequence[str], run: Run) -> None:
        self._component, self._releases, self._run = component, list(releases), run
        self._assumed: Mapping[str, str] = {}
        self._unsteady: set[Subject] = set()
        self._sought: dict[Subject, Change] = {}  # what tells the two ends apart

    def find(self) -> Finding:
        start, end = self._ends()
        same, different = [start], [end]
        stepped_over: list[Trial] = []
        while between := self._between(same[-1], different[-1], stepped_over):
            trial = self._run(self._next(between, same[-1], different[-1]), self._assumed)
            if self._changes(start, trial):
                different.append(trial)
                self._tell(trial, f"unlike {start.release}")
            elif self._sought.keys() <= trial.observations.keys():
                same.append(trial)
                self._tell(trial, f"like {start.release}")
            else:
                stepped_over.append(trial)
                self._tell(trial, f"stepped over: {shortened(_obstacle(trial), _REASON_LENGTH)}")
        first = different[-1]
        return Finding(
            self._component,
            same,
            different[::-1],
            like_the_first=[it for it in reversed(different) if not self._changes_again(first, it)],
            stepped_over={it.release: _obstacle(it) for it in stepped_over},
            changes=self._changes(start, first),
            unsteady=self._unsteady,
            assumes_start=bool(self._assumed),
            is_the_experiments_doing=self._is_the_experiments_doing(start, first),
        )

    def _ends(self) -> tuple[Trial, Trial]:
        start = self._end(self._releases[0], "the start")
        end = declared = self._end(self._releases[-1], "the end")
        if start.result.reads_versions and not start.changes_to(end):
            # An experiment that expects each behaviour on its own releases passes on all of them.
            self._assumed = start.versions
            end = self._end(end.release, f"the end, with `versions` giving {start.release}")
        changes = start.changes_to(end)
        if Change.OUTPUT in changes.values():
            self._find_unsteady(start)
        steady = {it: change for it, change in changes.items() if it not in self._unsteady}
        self._sought = {it: change for it, change in steady.items() if change != Change.VERSION}
        self._sought = self._sought or steady  # a printed version counts if nothing else does
        if not self._sought:
            raise self._refusal(start, declared)
        return start, end

    def _end(self, release: str, remark: str) -> Trial:
        trial = self._run(release, self._assumed)
        self._tell(trial, remark)
        if not trial.observations:
            raise self._unjudged(trial)
        return trial

    def _find_unsteady(self, start: Trial) -> None:
        """An output that is new on every run would make every release a change."""
        again = start.changes_to(self._end(start.release, "again, to see whether it repeats"))
        if Change.STATUS in again.values():
            raise EnvironmentFailure(
                f"{start.claim.id} came out in two ways on {self._name(start)} alone.",
                "Make it give the same result on every run before you bisect it.",
            )
        self._unsteady = set(again)

    def _changes(self, one: Trial, other: Trial) -> dict[Subject, Change]:
        """A wording or a version counts only where it tells the ends apart."""
        return {
            subject: change
            for subject, change in one.changes_to(other).items()
            if change in {Change.STATUS, self._sought.get(subject)}
        }

    def _changes_again(self, first: Trial, later: Trial) -> bool:
        changes = first.changes_to(later).items()
        reworded = {subject for subject, change in changes if change == Change.OUTPUT}
        is_reworded = first.claim.is_page and reworded - self._unsteady
        return bool(self._changes(first, later) or is_reworded)

    def _is_the_experiments_doing(self, start: Trial, first: Trial) -> bool:
        """Whether the change goes away once the experiment is not told of the new release."""
        if self._assumed or not first.result.reads_versions:
            return False
        trial = self._run(first.release, start.versions)
        self._tell(trial, f"again, with `versions` giving {start.release}")
        return bool(trial.observations) and not self._changes(start, trial)

    def _between(self, older: Trial, newer: Trial, stepped_over: list[Trial]) -> list[str]:
        place, tried = self._releases.index, {trial.release for trial in stepped_over}
        between = self._releases[place(older.release) + 1 : place(newer.release)]
        return [release for release in between if release not in tried]

    def _next(self, between: list[str], older: Trial, newer: Trial) -> str:
        """The line comes first: a change may reach 3.20 and 4.1, and not 4.0 between them."""
        line_of = self._component.line_of
        pairs = pairwise([*between, newer.release])
        if last_of_a_line := [one for one, after in pairs if line_of(one) != line_of(after)]:
            return last_of_a_line[len(last_of_a_line) // 2]
        if line_of(older.release) != line_of(newer.release):
            return between[0]
        return between[len(between) // 2]

    def _refusal(self, start: Trial, end: Trial) -> EnvironmentFailure | UsageError:
        for trial, other in (start, end), (end, start):
            lacks_some = other.observations.keys() - trial.observations.keys()
            if lacks_some or trial.result.steps_with(Status.BLOCKED):
                return self._unjudged(trial)
        remarks = []
        if start.result.corrections != end.result.corrections and not start.claim.is_page:
            remarks.append(
                "Its errata differ only by their declared scopes, which are no observation. "
                "Let the experiment try the lesson's statement with `as_written`."
            )
        for subject, seen in start.observations.items():
            if subject in self._unsteady:
                remarks.append(f"{seen.title}\n  Its output changes on every run, and is left out.")
            elif seen.is_wrong and seen.output.has_version(start.versions_with(end)):
                remarks.append(f"{seen.title}\n  The version that it prints is left out.")
        return UsageError(
            f"{start.claim.id} behaves the same on {self._name(start)} and {end.release}, "
            "so there is no change to find.",
            "\n".join([*remarks, "Choose a range whose ends behave differently."]),
        )

    def _unjudged(self, trial: Trial) -> EnvironmentFailure:
        return EnvironmentFailure(
            f"{trial.claim.id} cannot be judged on {self._name(trial)}, an end of the range.",
            f"{_obstacle(trial)}\nMend that, or choose another end.",
        )

    def _name(self, trial: Trial) -> str:
        return f"{self._component.title} {trial.release}"

    def _tell(self, trial: Trial, remark: str) -> None:
        width = len(self._component.title) + 1 + max(map(len, self._releases))
        progress.say(f"{self._name(trial):<{width}}  {trial.result.verdict:<9}  {remark}")


def _obstacle(trial: Trial) -> str:
    """Why a release says nothing about the change."""
    result = trial.result
    if result.verdict in {Verdict.BLOCKED, Verdict.ERROR}:
        return result.reason or result.verdict
    unrun = result.steps_with(Status.BLOCKED) or result.steps_with(Status.SKIPPED)
    return " ".join(f"Line {step['line']} was not run. {step['reason']}" for step in unrun[:1])
