"""What a run on one release observed, and where two such runs differ.

A verdict will not do for that. It may follow from an erratum's declared scope alone, and the same
verdict may have different causes.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from kindlab.bisect.outputs import Output
from kindlab.claims.claim import Claim, Erratum
from kindlab.claims.verdict import STALE, Status, Verdict
from kindlab.report import reproduction
from kindlab.report.model import Result

_CUT = re.compile(r"^\[\.\.\. \d+ characters \.\.\.\]$", re.MULTILINE)
_PLACE = re.compile(r"^/.*/(.+\.py:\d+)$", re.MULTILINE)

# A page's step by its index, an erratum, or a claim's experiment as a whole.
Subject = int | Erratum | Claim


class Change(Enum):
    STATUS = auto()
    OUTPUT = auto()  # it is wrong on both releases, in different words
    VERSION = auto()  # its status changes only because it prints the version in use


@dataclass(frozen=True)
class Observation:
    title: str
    status: str
    is_wrong: bool
    output: Output = field(default=Output("", ""))


@dataclass(frozen=True)
class Trial:
    release: str
    claim: Claim
    result: Result
    versions: dict[str, str] = field(default_factory=dict)  # those that move with the release

    @cached_property
    def observations(self) -> dict[Subject, Observation]:
        """There are none if the release could not be judged."""
        return dict(self._of_a_page() if self.claim.is_page else self._of_a_claim())

    def versions_with(self, other: "Trial") -> set[str]:
        return {*self.versions.values(), *other.versions.values()}

    def changes_to(self, other: "Trial") -> dict[Subject, Change]:
        """Among what both have observed."""
        changes, versions = {}, self.versions_with(other)
        for subject, ours in self.observations.items():
            theirs = other.observations.get(subject)
            if not theirs or not (ours.is_wrong or theirs.is_wrong):
                continue
            reads_alike = ours.output.stable(versions) == theirs.output.stable(versions)
            if ours.status != theirs.status:
                is_version = reads_alike and ours.output.has_version(versions)
                changes[subject] = Change.VERSION if is_version else Change.STATUS
            elif not reads_alike:
                changes[subject] = Change.OUTPUT
        return changes

    def _of_a_page(self) -> Iterator[tuple[Subject, Observation]]:
        for index, step in enumerate(self.result.steps):
            if step["status"] in {Status.BLOCKED, Status.SKIPPED} or "file" in step:
                continue
            typed = [each for each in self.result.transcript if each.get("line") == step["line"]]
            text = "\n".join(each["stdout"] for each in typed)
            if _CUT.search(text):  # the difference knows of the part that was cut
                text += f"\n{step.get('difference', '')}"
            title, output = f"Line {step['line']}: {step['command']}", Output(step["command"], text)
            yield index, Observation(title, step["status"], step["status"] in STALE, output)

    def _of_a_claim(self) -> Iterator[tuple[Subject, Observation]]:
        result, title = self.result, "The experiment"
        if result.verdict == Verdict.BROKEN:
            status = f"fails at {', '.join(_PLACE.findall(result.location or ''))}"
            yield self.claim, Observation(title, status, True, self._failure())
        elif result.verdict in {Verdict.CONFIRMED, Verdict.ERRATUM}:
            yield self.claim, Observation(title, "passes", False)
            seen = {erratum["correction"] for erratum in result.errata if erratum["observed"]}
            for erratum in self.claim.errata:
                is_wrong = erratum.correction in seen
                status = "the erratum holds" if is_wrong else "the lesson holds"
                yield erratum, Observation(f"Erratum: {erratum.correction}", status, is_wrong)

    def _failure(self) -> Output:
        result = self.result
        told = {"": result.reason, "Expected: ": result.expected, "Seen: ": result.seen}
        step = {"text": "\n".join(title + text for title, text in told.items() if text)}
        return Output("", reproduction.tidied(step, result.namespace, "demo")["text"])
