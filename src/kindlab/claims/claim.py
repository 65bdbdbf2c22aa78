"""A claim's words, needs, errata and control, which stand once, on its test, as a pytest marker.

Each is checked when it is made, so that a slip is refused at its line and spoils no run.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from kindlab.claims import ids
from kindlab.claims.scope import Scope
from kindlab.claims.verdict import Severity
from kindlab.errors import UsageError, suggest

if TYPE_CHECKING:
    from kindlab.course.needs import Needs

_Test = TypeVar("_Test", bound=Callable[..., Any])
MARKER = "claim"
# The name under which a module lists the claims that it has declared, whatever became of them.
DECLARED = "__kindlab_claims__"


@dataclass(frozen=True, init=False)
class Erratum(Scope):
    """What happens instead, on the versions given as specifiers, or on all.

    Any other keyword names a chart or an add-on, with underscores for its hyphens. `wording` is
    what the author could write in the passage's place.
    """

    correction: str
    severity: Severity
    wording: str

    def __init__(
        self,
        correction: str,
        helm: str = "",
        kubernetes: str = "",
        kubectl: str = "",
        *,
        severity: str = Severity.ERROR,
        wording: str = "",
        **others: str,
    ) -> None:
        _require(_is_said(correction), "An erratum's correction must be text.")
        _require(severity in list(Severity), 'An erratum\'s severity must be "error" or "minor".')
        _require(isinstance(wording, str), "An erratum's wording must be text.")
        vars(self).update(correction=correction, severity=Severity(severity), wording=wording)
        tools = {"helm": helm, "kubernetes": kubernetes, "kubectl": kubectl}
        super().__init__(tools | others, "An erratum")


def worst_of(errata: Sequence[Erratum]) -> Severity | None:
    return next((it for it in Severity if any(each.severity == it for each in errata)), None)


@dataclass(frozen=True)
class Control:
    """A change of premise. `fails_on` quotes the statement that must then fail, and no other."""

    change: str
    fails_on: str

    def __post_init__(self) -> None:
        _require(_is_said(self.change), "A control must say in text what it changes.")
        _require(_is_said(self.fails_on), "A control's fails_on must quote a statement.")


@dataclass(frozen=True)
class Claim:
    id: str
    statement: str
    section: str = ""
    needs: tuple[str, ...] = ()
    errata: tuple[Erratum, ...] = ()
    control: Control | None = None
    alone: bool = False
    exclusive: str | None = None
    time_limit: float | None = None
    file: str = ""
    line: int = 0
    notes: tuple[str, ...] = ()
    applies_to: Scope | None = None
    implied: tuple[str, ...] = field(default=(), compare=False)  # once its course is known

    @property
    def lab(self) -> str:
        return ids.lab_of(self.id)

    @property
    def is_page(self) -> bool:
        return self.file.lower().endswith(ids.PAGE_SUFFIXES)

    @property
    def all_needs(self) -> frozenset[str]:
        return frozenset(self.implied or ("helm", *self.needs))

    def within(self, known: "Needs") -> "Claim":
        """With all that its needs imply in that course, which must know them."""
        for need in self.needs:
            known.check(need, "A claim")
        all_needs = known.with_implied(self.needs)
        for scope in filter(None, [*self.errata, self.applies_to]):
            owner = "An erratum" if isinstance(scope, Erratum) else "applies_to"
            for name in scope.versions:
                _check_scope(owner, name, all_needs, known)
        return replace(self, implied=tuple(sorted(all_needs)))


def claim(
    statement: str,
    *,
    section: str = "",
    needs: Sequence[str] = (),
    erratum: Erratum | Sequence[Erratum] = (),
    notes: Sequence[str] = (),
    applies_to: Mapping[str, str] | None = None,
    control: Control | None = None,
    alone: bool = False,
    exclusive: str | None = None,
    time_limit: float | None = None,
) -> Callable[[_Test], _Test]:
    """Makes a test the experiment for what a lesson states.

    Its id is its lab's folder and its name: labs/rollouts/, test_recreate is rollouts/recreate.
    `notes` are worth telling, and no fault of the lesson. `applies_to` has the versions that the
    statement is about, if not all.
    `alone` keeps all other experiments off the cluster meanwhile; `exclusive` only those that give
    the same name. `time_limit`, in seconds, is for one that takes longer than --time-limit allows.
    """
    _require(isinstance(statement, str), 'A claim begins with its statement: @claim("...").')
    _require(isinstance(section, str), f"section={section!r} must be text, in quotes.")
    _require(isinstance(control, Control | None), "control must be a Control(...).")
    _require(isinstance(exclusive, str | None), "exclusive must be a name, in quotes.")
    is_time = isinstance(time_limit, int | float) and 0 < time_limit < 1e6
    _require(time_limit is None or is_time, "time_limit must be a number of seconds.")
    checked_needs, errata = _checked_needs(needs), _checked_errata(erratum)
    are_notes = isinstance(notes, list | tuple) and all(map(_is_said, notes))
    _require(are_notes, 'notes must be a list of texts, such as notes=["..."].')
    is_scope = isinstance(applies_to, Mapping | None)
    _require(is_scope, 'applies_to must be such as applies_to={"helm": ">=4"}.')
    scope = Scope(applies_to, "applies_to") if applies_to else None

    def attach(test: _Test) -> _Test:
        import pytest  # late, since a learner's commands import this module and need no pytest

        code = _checked_test(test).__code__
        name = ids.made_of(Path(code.co_filename).parent, test.__name__.removeprefix("test_"))
        terms = checked_needs, errata, control, bool(alone), exclusive, time_limit
        place = code.co_filename, code.co_firstlineno
        found = Claim(name, statement, section, *terms, *place, tuple(notes), scope)
        _module_being_run().setdefault(DECLARED, []).append(found)
        return getattr(pytest.mark, MARKER).with_args(found)(test)  # type: ignore[no-any-return]

    return attach


def _checked_needs(needs: Iterable[str]) -> tuple[str, ...]:
    """Only their form. What they name is known once the claim is collected, with its course."""
    is_list = isinstance(needs, Iterable) and not isinstance(needs, str)
    _require(is_list, f"needs must be a list, such as needs=[{needs!r}].")
    for need in (listed := tuple(needs)):
        _require(isinstance(need, str), f"The need {need!r} must be text, in quotes.")
    return listed


def _checked_errata(given: Erratum | Iterable[Erratum]) -> tuple[Erratum, ...]:
    errata = tuple(given) if isinstance(given, Iterable) else (given,)
    are_errata = all(isinstance(erratum, Erratum) for erratum in errata)
    _require(are_errata, "erratum must be an Erratum(...), or a list of them.")
    return errata


def _check_scope(owner: str, name: str, all_needs: frozenset[str], known: "Needs") -> None:
    if name in {"kubernetes", "kubectl"} and "api" not in all_needs:
        raise UsageError(
            f"{owner} depends on the version of {name}, and its claim has no cluster.",
            'Add "api" to the needs, or take that limit out.',
        )
    if name not in (scopes := ["helm", "kubernetes", "kubectl", *known.versioned(all_needs)]):
        need = f"chart:{name}" if name in known.charts else name
        if need in all_needs:
            fix = f"Give [needs.{name}] a version in kindlab.toml."
        else:
            fix = suggest(name, scopes) if known.fix_for(need) else f'Add "{need}" to the needs.'
        raise UsageError(f"{owner} depends on the version of {name}, which is not known.", fix)


def _checked_test(test: Callable[..., Any]) -> Any:
    function = inspect.unwrap(test)
    _require(inspect.isfunction(function), "@claim belongs on a test function.")
    kinds = inspect.iscoroutinefunction, inspect.isasyncgenfunction, inspect.isgeneratorfunction
    never_runs = any(is_of_kind(test) for is_of_kind in kinds)
    _require(not never_runs, f"{test.__name__} would never run. Take out its async or yield.")
    is_twice = any(mark.name == MARKER for mark in getattr(test, "pytestmark", []))
    _require(not is_twice, f"{test.__name__} has two claims. Give each a test of its own.")
    return function


def _module_being_run() -> dict[str, Any]:
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return frame.f_globals if frame else {}


def _is_said(text: object) -> bool:
    return isinstance(text, str) and bool(text.strip())


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise UsageError(otherwise)
