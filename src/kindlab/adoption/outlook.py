"""What a run of some pages will do and need, as far as their plans tell, in a few lines."""

import re
import shutil
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches

from kindlab.course.image_names import short_name
from kindlab.pages.plan import addresses, arguments
from kindlab.pages.plan.model import Action, Page, Step
from kindlab.pages.read import programs
from kindlab.text.plain import number_of, shortened, some_of

_MOST_REASONS = 6
IN_THE_TERMINAL = (programs.READERS | programs.SILENT | programs.UNPACKERS).union(
    ("kubectl", "helm", "tee", "xargs", "kill", "pkill", "jobs", "wait", "eval", "read", "exit"),
    ("install", "command", "rev", "return", "local", "trap", "comm", "hash", "tac"),
    ("watch", "timeout", "pushd", "popd", "mktemp", "gzip", "paste", "shuf", "break", "continue"),
) - {"yq", "tree", "ip", "netstat", "ss", "envsubst", "make", "unzip", "kustomize", "zsh"}


def what_runs(pages: list[Page]) -> list[str]:
    steps = _steps(pages, Action.RUN)
    running = [page for page in pages if _steps([page], Action.RUN)]
    if not running:
        return ["Nothing can run yet."]
    compared = sum(bool(step.shown) for step in steps)
    return [
        f"{number_of(len(steps), 'command')} on {number_of(len(running), 'page')}: "
        f"{some_of([page.id for page in running])}.",
        f"The pages show the output of {compared} of them, which will be compared.",
    ]


def what_is_skipped(pages: list[Page]) -> list[str]:
    """Reasons that differ only in a name count as one, and the first stands for them all."""
    counts, places = Counter[str](), dict[str, str]()
    for page in pages:
        for step in _steps([page], Action.SKIP):
            alike = get_close_matches(step.reason, counts, n=1, cutoff=0.7)
            counts[reason := alike[0] if alike else step.reason] += 1
            places.setdefault(reason, f"{page.id}:{step.line}")
    commonest = counts.most_common(_MOST_REASONS)
    lines = [
        f"{number_of(count, 'step')}: {shortened(reason, 120)} (as in {places[reason]})"
        for reason, count in commonest
    ]
    if rest := counts.total() - sum(count for _, count in commonest):
        lines.append(f"{number_of(rest, 'step')}, for other reasons.")
    if idle := [page.id for page in pages if not _steps([page], Action.RUN)]:
        lines.append(f"{number_of(len(idle), 'page')} with nothing that can run: {some_of(idle)}.")
    return lines


def what_is_needed(pages: list[Page]) -> list[str]:
    engine = next(filter(shutil.which, ("docker", "podman")), None)
    here = f"`{engine}` is on the PATH." if engine else "Neither is on the PATH."
    hosts, charts = list[str](), list[str]()
    for step in _steps(pages, Action.SKIP):
        for call in step.effects.script.calls if step.is_blocked else ():
            for target in addresses.targets(call):
                is_chart = call.program == "helm" and target not in arguments.of(call).files
                (charts if is_chart else hosts).append(addresses.host_of(target))
    needs = {
        "Images, which kindlab gets for you": (short_name(i) for p in pages for i in p.images),
        "Hosts, to map under [urls] or allow under hosts": filter(addresses.is_outside, hosts),
        "Charts from these hosts, to declare under [charts]": filter(addresses.is_outside, charts),
        "Tools that a page's terminal may lack, which would block their steps": _tools(pages),
    }
    commonest = {
        what: [it for it, _ in Counter(each).most_common()] for what, each in needs.items()
    }
    return [
        f"Docker or Podman. {here} kindlab brings kind, kubectl and Helm.",
        *(f"{what}: {some_of(names)}." for what, names in commonest.items() if names),
    ]


def _tools(pages: list[Page]) -> Iterable[str]:
    effects = [step.effects for step in _steps(pages, Action.RUN)]
    at_hand = IN_THE_TERMINAL.union(*(each.script.defined for each in effects))
    called = (name for each in effects for name in sorted(each.programs - at_hand))
    return (name for name in called if re.fullmatch(r"[a-z][\w-]+", name))


def _steps(pages: list[Page], action: Action) -> list[Step]:
    return [step for page in pages for step in page.steps if step.action == action]
