"""Tells what follows from an earlier step that failed or was not run, so as to report a cause once.

Such a step leaves a gap: the names that it should have changed. Whatever is made from those later
joins the gap. A step that goes wrong is put down to a gap only if it has to do with its names.
"""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from kindlab.claims.verdict import Status
from kindlab.pages.plan import manifests
from kindlab.pages.plan.arguments import singular
from kindlab.pages.plan.model import Action, Step
from kindlab.pages.run.outcome import Outcome

_CONFIRMED = re.compile(
    r"""^([a-z]+)[a-z0-9.-]*(?:/| ")([^\s"]+)"? (created|exposed|(?:force )?deleted)\b""",
    re.MULTILINE,
)
_RELEASE = re.compile(r"^NAME: (\S+)$", re.MULTILINE)
MISSING = re.compile(r'([a-z]+)[a-z0-9.]* "([^"]+)" not found')
WRONG_IN_ITSELF = re.compile(
    r"unknown (?:shorthand )?(?:flag|command)|required flag|must either provide"
)
_IMAGES = re.compile(r"image[:= ] *\S+|--namespace[ =]\S+|\s-n \S+")
_ABOUT_STATE = re.compile(
    r"\b(?:created|configured|unchanged|no change|already|REVISION|skipped)\b"
)


@dataclass
class Gap:
    place: str
    what: str  # that became of the step
    source: frozenset[str]
    is_opaque: bool
    names: set[str] = field(default_factory=set)
    kinds: frozenset[str] = frozenset()  # of the objects, if the command tells
    declared: frozenset[str] = frozenset()  # the kinds in its manifests
    is_overtaken: bool = False  # by a later change to the same object

    def __str__(self) -> str:
        return f"It depends on {self.place}, which {self.what}."


class Causes:
    def __init__(self) -> None:
        self.made: dict[tuple[str, str], Step] = {}  # by kind and name, while they exist
        self.deleted: dict[tuple[str, str], Step] = {}
        self._gaps: list[Gap] = []
        self._unset: dict[str, Gap] = {}  # variables

    def name_page(self, page: str) -> None:
        """For the pages that follow it."""
        for gap in self._gaps:
            gap.place = re.sub(r"^line (?=\d+$)", lambda _: f"{page}:", gap.place)

    def note(self, outcome: Outcome) -> None:
        step = outcome.step
        if outcome.has_worked or (outcome.status == Status.RAN and step.action == Action.WRITE):
            self._note_success(outcome)
        missing = {name for _, name in MISSING.findall(outcome.printed.text)}
        has_failed = outcome.status == Status.FAILED
        is_undone = outcome.status in {Status.BLOCKED, Status.SKIPPED} and not outcome.has_worked
        if has_failed or is_undone or (outcome.status == Status.BLOCKED and step.images):
            if cause := self._gap_behind(outcome) if outcome.typed and is_undone else None:
                cause.names |= step.changes
                cause.is_opaque |= step.is_opaque
            elif (names := step.changes | missing) or step.is_opaque:
                what = "failed" if has_failed else f"was {outcome.status}"
                is_opaque = step.is_opaque and (not step.effects.only_reads or step.is_block)
                place, source = f"line {step.line}", frozenset(step.changes)
                kinds, declared = _kinds_of(step), _declared_by(step)
                self._gaps.append(Gap(place, what, source, is_opaque, names, kinds, declared))
        for name in step.effects.script.assigned:
            self._unset.pop(name, None)
            gaps = [gap for gap in self._gaps if name in gap.names]
            if gaps and (has_failed or is_undone):
                self._unset[name] = gaps[-1]

    def before(self, step: Step) -> str:
        """Why it must not even be tried: an empty variable would make it another command."""
        script = step.effects.script
        unset = sorted((script.expanded - script.assigned) & self._unset.keys())
        return str(self._unset[unset[0]]) if unset else ""

    def behind(self, outcome: Outcome) -> str:
        return str(self._gap_behind(outcome) or "")

    def never_made(self, outcome: Outcome) -> str:
        """The name of what the step did not find, if the page has not had it at all."""
        known = {name for _, name in (*self.made, *self.deleted)}
        missing = (name for _, name in MISSING.findall(outcome.printed.text))
        return next((name for name in missing if name not in known), "")

    def _note_success(self, outcome: Outcome) -> None:
        step, said = outcome.step, outcome.printed.text
        confirmed = [(singular(kind), name, verb) for kind, name, verb in _CONFIRMED.findall(said)]
        confirmed += [("release", name, "created") for name in _RELEASE.findall(said)]
        kept = (
            tool for tool in step.effects.changes if tool.verb == "run" and not tool.has("--rm")
        )
        confirmed += [("pod", name, "created") for tool in kept for name in tool.names]
        for kind, name, verb in confirmed if step.effects.changes else ():
            is_deleted = "deleted" in verb
            (self.made if is_deleted else self.deleted).pop((kind, name), None)
            (self.deleted if is_deleted else self.made)[kind, name] = step
        self._close_gaps(step, {name for _, name, verb in confirmed if verb == "created"})
        mentions = _mentions(step)
        applied = {PurePosixPath(name).name for tool in step.effects.changes for name in tool.files}
        for gap in self._gaps if not step.effects.only_reads else ():
            if _meet(gap.names, mentions):
                gap.is_opaque |= bool(applied & gap.source)  # an edit by hand may add anything
                gap.is_overtaken |= bool(step.effects.changes and gap.names & step.changes)
                gap.names |= step.changes | {name for _, name, _ in confirmed}

    def _close_gaps(self, step: Step, created: set[str]) -> None:
        """Those whose files or objects this step has made after all."""
        script = step.effects.script
        writes_anew = script.heredocs and script.written and not script.appends
        made = step.changes if step.action == Action.WRITE or writes_anew else created
        closed = [gap for gap in self._gaps if gap.source and gap.source <= made]
        kinds = _kinds_of(step) | _declared_by(step)  # a Service often has its workload's name
        for gap in (gap for gap in closed if gap.kinds | gap.declared <= kinds):
            self._gaps.remove(gap)

    def _gap_behind(self, outcome: Outcome) -> Gap | None:
        step, said = outcome.step, outcome.printed.text
        effects, difference = step.effects, "\n".join(outcome.difference)
        if WRONG_IN_ITSELF.search(said) and not effects.script.expanded:
            return None
        is_write = bool(effects.changes) and not effects.looks_inside
        if is_write and outcome.has_worked and not _ABOUT_STATE.search(difference):
            return None  # only the wording differs
        mentions, seen = _mentions(step), set(re.findall(r"[\w.-]+", difference))
        missing = {name for _, name in MISSING.findall(said)}
        named = {name for tool in effects.tools for name in tool.names}
        is_all_its_own = named and named <= {name for _, name in self.made} and not missing
        is_about_existence = missing or "already exists" in said
        is_refused = is_write and not outcome.has_worked and not is_about_existence
        gaps = [gap for gap in self._gaps if not (gap.is_overtaken and is_refused)]
        words = mentions | missing | (set() if named else seen)
        related = [gap for gap in gaps if _meet(gap.names, words)]
        unknown = [] if is_all_its_own else [gap for gap in gaps if gap.is_opaque]
        unknown = [gap for gap in unknown if effects.uses_cluster or not gap.kinds]
        return next(iter(related + unknown), None)


def _kinds_of(step: Step) -> frozenset[str]:
    return frozenset(tool.kind for tool in step.effects.changes) - {""}


def _declared_by(step: Step) -> frozenset[str]:
    text = "\n".join([step.reads, *step.effects.script.heredocs]) if step.effects.changes else ""
    return frozenset(map(singular, manifests.KIND.findall(text)))


def _mentions(step: Step) -> set[str]:
    text = _IMAGES.sub(" ", f"{step.command}\n{step.reads}")
    return set(re.findall(r"\w[\w.-]*", text)) | step.effects.script.expanded


def _meet(names: set[str], words: set[str]) -> bool:
    """A pod is named after its Deployment, and a host after its Service."""
    stems = {word[: found.start()] for word in words for found in re.finditer(r"[-.]", word)}
    return not names.isdisjoint(words | stems)
