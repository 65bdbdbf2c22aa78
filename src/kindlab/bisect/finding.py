"""Where the behaviour changes, what that makes of an erratum's scope, and how sure it is."""

from collections.abc import Iterator
from dataclasses import dataclass

from kindlab.bisect.ranges import Component, Range
from kindlab.bisect.trial import Change, Subject, Trial
from kindlab.claims.claim import Erratum
from kindlab.claims.scope import release_of
from kindlab.text.plain import shortened


@dataclass(frozen=True)
class Finding:
    component: Component
    # The lists have the releases that were run, oldest first.
    same: list[Trial]
    different: list[Trial]
    like_the_first: list[Trial]  # of the different ones
    stepped_over: dict[str, str]  # and why
    changes: dict[Subject, Change]
    unsteady: set[Subject]
    assumes_start: bool  # the `versions` fixture gave the start's version on every release
    is_the_experiments_doing: bool  # its own branch on `versions` makes the change

    @property
    def last_same(self) -> Trial:
        return self.same[-1]

    @property
    def first_different(self) -> Trial:
        return self.different[0]

    @property
    def candidates(self) -> list[str]:
        """The change came with one of these. There are several if some could not be judged."""
        after, until = release_of(self.last_same.release), release_of(self.first_different.release)
        unjudged = [it for it in self.stepped_over if after < release_of(it) < until]
        return [*sorted(unjudged, key=release_of), self.first_different.release]

    @property
    def next_range(self) -> Range | None:
        """In which the behaviour changes again, if it does."""
        after, by = self.like_the_first[-1].release, self.different[-1].release
        return None if after == by else Range(self.component, after, by)

    @property
    def scopes(self) -> dict[Subject, str]:
        """For each change, the releases on which the lesson is wrong, as an Erratum takes them."""
        if self.is_the_experiments_doing:
            return {}
        keyword = self.component.name.replace("-", "_")
        return {subject: f'{keyword}="{self._specifier(subject)}"' for subject in self.changes}

    def notes(self) -> Iterator[str]:
        title, start = self.component.title, self.same[0]
        last, first = self.last_same.release, self.first_different.release
        if again := self.next_range:
            yield (
                f"By {again.end} it behaves differently again, so a scope may reach further than "
                f"was seen. To find that change, search `{again}`."
            )
        if self.is_the_experiments_doing:
            yield (
                "The experiment makes this change itself, by a branch on `versions`. Told that it "
                f"has {start.release}, it finds no change on {first}. Correct that branch, or "
                "replace it with `as_written`."
            )
        if self.assumes_start:
            yield (
                "The experiment adapts itself to `versions`, and so came out alike at both ends. "
                f"It was therefore told that it had {start.release} on every release. This is the "
                "first change that it adapts to, which need not be the one that an erratum means."
            )
        if set(self.changes.values()) == {Change.VERSION}:
            yield "Nothing changes but the version that the page prints."
        for subject in self.unsteady:
            seen = start.observations[subject]
            yield f"An output that changes on every run was left out. {seen.title}"
        for release, why in self.stepped_over.items():
            yield f"{title} {release} was stepped over. {shortened(why, 400)}"
        if self.component.line_of(last) != self.component.line_of(first):
            yield f"Releases are ordered by number, so {last} may have come out after {first}."
        elif len(self.candidates) == 1 and not _are_neighbours(last, first):
            yield f"No release between {last} and {first} can be had here, if there is any."
        yield from self._on_declared_scopes()

    def _specifier(self, subject: Subject) -> str:
        """It reaches no further back than the range does."""
        start, first = _public(self.same[0]), _public(self.first_different)
        if not self._is_wrong_before(subject):
            later = [it for it in self.different if subject in it.observations]
            wrong = [it for it in later if it.observations[subject].is_wrong]
            is_open = wrong[-1] is self.different[-1]
            return f">={first}" if is_open else f">={first},<={_public(wrong[-1])}"
        is_exact = len(self.candidates) == 1
        return f">={start},<{first}" if is_exact else f">={start},<={_public(self.last_same)}"

    def _is_wrong_before(self, subject: Subject) -> bool:
        start, end = self.same[0], self.different[-1]
        if not self.first_different.observations[subject].is_wrong:
            return True
        if not (self.assumes_start and subject == start.claim):
            return False
        # Its failure means only that the start's behaviour has ended. That may be the erratum.
        is_within = self.component.is_within
        return any(
            is_within(erratum, start.release) and not is_within(erratum, end.release)
            for erratum in start.claim.errata
        )

    def _on_declared_scopes(self) -> Iterator[str]:
        for erratum in (subject for subject in self.scopes if isinstance(subject, Erratum)):
            wrong = [
                trial.release
                for trial in (*self.same, *self.different)
                if (seen := trial.observations.get(erratum))
                if seen.is_wrong != self.component.is_within(erratum, trial.release)
            ]
            verdict = f"is wrong on {', '.join(wrong)}" if wrong else "fits every release that ran"
            yield f"The erratum is declared for {erratum.scope}, which {verdict}."


def _public(trial: Trial) -> str:
    """A specifier takes no build's name, such as the +up1 of a chart's 1.0.0+up1."""
    return release_of(trial.release).public


def _are_neighbours(older: str, newer: str) -> bool:
    """As far as their numbers tell: a line may end with any patch."""
    one, other = release_of(older), release_of(newer)
    if one.release[:2] == other.release[:2]:
        return other.micro - one.micro <= 1
    return other.micro == 0 and other.minor <= (one.minor + 1 if one.major == other.major else 0)
