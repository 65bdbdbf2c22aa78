"""A page often does one thing in several ways, or starts each exercise with the same names."""

import re
import shlex

from kindlab.claims.verdict import Status
from kindlab.pages.plan.arguments import singular
from kindlab.pages.plan.model import Step
from kindlab.pages.run.causes import MISSING, Causes
from kindlab.pages.run.outcome import Outcome

_TAKEN = re.compile(r'([a-z]+)[a-z0-9.]* "([^"]+)" already exists')
_FIXED = re.compile(r'The (Pod) "([^"]+)" is invalid: spec: Forbidden: pod updates')
_MADE_UP = r"(?:my|your|some|mi|meu|minha|mon|ma|meine?)-?{kind}|{kind}-?name"
_GENERATED = re.compile(
    r".*-(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[a-z\d]*\d[a-z\d]{4,}-\w{5})"
)


def in_the_way(outcome: Outcome, causes: Causes) -> tuple[str, str, int] | None:
    """The kind and name of what a reader would delete before trying again, and its line.

    Only where the command was refused whole, so that nothing is done twice.
    """
    step, said = outcome.step, outcome.printed.text
    found = _TAKEN.findall(said) or _FIXED.findall(said)
    is_alone = len(step.effects.changes) == 1 and not step.effects.script.appends
    has_done_some = re.search(r"^\S+/\S+ (?:created|configured)", said, re.MULTILINE)
    if outcome.status != Status.FAILED or len(found) != 1 or not is_alone or has_done_some:
        return None
    kind, name = singular(found[0][0]), found[0][1]
    maker = causes.made.get((kind, name))
    starts_anew = maker and (step.is_alternative or step.exercise != maker.exercise)
    return (kind, name, maker.line) if maker and starts_anew and kind != "namespace" else None


def deletion(outcome: Outcome, kind: str, name: str) -> str:
    """With the command's own namespace, since the name may be in use in another too."""
    tool = Step(0, outcome.typed).effects.changes[0]
    files = [file for file in tool.values("--filename") if file != "-"]
    what = [f"--filename={file}" for file in files] or [kind, name]
    where = [f"--namespace={each}" for each in tool.values("--namespace")]
    return shlex.join(["kubectl", "delete", *what, *where, "--now"])


def why_not_meant(outcome: Outcome, causes: Causes) -> str:
    """Why a command that failed was not for this reader to type, if so."""
    step, said = outcome.step, outcome.printed.text
    for kind, name in ((singular(kind), name) for kind, name in _TAKEN.findall(said)):
        maker = causes.made.get((kind, name))
        if maker and (step.is_alternative or step.exercise != maker.exercise):
            return f"It does again what line {maker.line} has done."
    for kind, name in ((singular(kind), name) for kind, name in MISSING.findall(said)):
        is_deleting = all(tool.verb == "delete" for tool in step.effects.tools)
        if is_deleting and (deleter := causes.deleted.get((kind, name))):
            return f"It does again what line {deleter.line} has done."
        if _GENERATED.fullmatch(name) and name in step.command:
            return f"{name} was generated on the author's cluster, and nothing here is like it."
        is_its_own = (kind, name) in causes.deleted or any(name == made for _, made in causes.made)
        if re.fullmatch(_MADE_UP.format(kind=kind), name) and not (is_its_own or step.shown):
            return f"It is an example: {name} stands for a {kind} of the reader's."
    return ""
