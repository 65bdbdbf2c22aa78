"""Goes through a page's steps in order, and skips those that cannot run after what came before."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from kindlab.pages.plan import addresses, footprint, manifests, obstacles
from kindlab.pages.plan.addresses import Reach
from kindlab.pages.plan.folder import Folder
from kindlab.pages.plan.model import Action, Page, Step
from kindlab.pages.plan.neighbours import Neighbours, files_under, text_of
from kindlab.pages.read.session import looks_like_an_error

_NAME_AN_OBJECT = {"run", "create", "install", "apply", "template"}


@dataclass
class State:
    """What the steps so far have brought about. It passes from page to page of a sequence."""

    folder: Folder = field(default_factory=Folder)
    variables: set[str] | None = field(default_factory=set)
    defined: set[str] = field(default_factory=set)
    has_made_a_chart: bool = False
    has_made_objects: bool = False


class Feasibility:
    def __init__(self, page: Page, state: State, reach: Reach) -> None:
        self.neighbours = Neighbours(page, state.folder)
        self.linked: set[str] = set()  # the names of files, whether or not they exist
        self._page, self._state, self._reach = page, state, reach
        self._session: Step | None = None  # the interactive one that the reader is in

    def leave_session(self) -> None:
        self._session = None

    def check(self, step: Step) -> None:
        effects, state = step.effects, self._state
        is_for_the_cluster = effects.tools or any(map(manifests.is_whole, effects.script.heredocs))
        if self._session and not is_for_the_cluster:
            step.skip(f"It is typed in the session that line {self._session.line} opens.")
            self._session = None if "exit" in effects.programs else self._session
            return
        self._session = step if effects.opens_a_shell else None
        self.neighbours.add_named_by(effects)
        if reason := obstacles.find(effects, state.variables):
            step.skip(reason)
        self._check_placeholders(step)
        self._check_addresses(step)
        self._check_files(step)
        footprint.note(step, state.has_made_a_chart)
        # Also of a skipped step, so that what follows from it is told as such.
        state.folder.note(effects)
        state.defined |= effects.script.defined
        if effects.programs & {"source", ".", "eval"}:
            state.variables = None
        elif state.variables is not None:
            state.variables |= effects.script.assigned
        state.has_made_a_chart |= any(t.is_helm and t.verb == "create" for t in effects.tools)
        state.has_made_objects |= bool(effects.changes) and step.action == Action.RUN

    def text_of(self, name: str) -> str:
        return self._state.folder.text_of(name) or self.neighbours.text_of(name)

    def _check_placeholders(self, step: Step) -> None:
        tools = step.effects.tools
        for found in obstacles.placeholders(step.effects):
            if any(found in tool.values("--namespace") for tool in tools):
                fill = "default"
            elif self._state.has_made_objects and any(
                any(found in name for name in tool.names) and tool.verb not in _NAME_AN_OBJECT
                for tool in tools
            ):
                fill = "the page's own, if only one fits"
            else:
                return step.skip(f"Nothing tells what {found} stands for.")
            if step.action == Action.RUN:
                step.reason = f"{step.reason} For {found} it takes {fill}.".strip()
        return None

    def _check_addresses(self, step: Step) -> None:
        for target in (it for call in step.effects.script.calls for it in addresses.targets(call)):
            host = addresses.host_of(target)
            if any(addresses.is_of_chart(target, pin) for pin in self._page.charts.values()):
                continue
            # Helm reads a repository only from a server.
            is_repository = any(t.verb == "repo add" or t.has("--repo") for t in step.effects.tools)
            if (file := self._reach.file_for(target)) and not is_repository:
                self._page.addresses[target] = file
                step.reads += f"\n---\n{text_of(files_under(file))}"
                if step.effects.programs & {"curl", "wget"}:
                    self._state.folder.write(file.name, step.reads)
            elif addresses.is_outside(host) and not self._reach.allows(host):
                is_chart = is_repository or target.startswith("oci://")
                fix = "Give the page its chart" if is_chart else "Map the address under [urls]"
                step.skip(f"It needs {host}. {fix}, or allow it under hosts.", is_blocked=True)

    def _check_files(self, step: Step) -> None:
        for name in _inputs_of(step):
            step.reads += f"\n---\n{self.text_of(name)}"
            if self._may_exist(name, step):
                continue
            is_shown_whole = step.shown and not manifests.has_elision(step.shown_text)
            if step.effects.programs == {"cat"} and is_shown_whole:
                self._write_instead(step, name)
            elif not (step.must_fail or looks_like_an_error(step.shown_text) or self._has_unused()):
                reason = f"The page does not make {name}, nor is that beside it."
                step.skip(reason, is_blocked=bool(step.shown))

    def _may_exist(self, name: str, step: Step) -> bool:
        """A file that the page links to should, so its command is run, and fails if it does not."""
        folder = self._state.folder
        is_made = folder.has_made(name) or name in step.effects.script.written
        is_unknown = folder.has_unknown_files or re.search(r"[$*(]|^/(?!tmp)|^~|^-", name)
        is_linked = PurePosixPath(name).name in self.linked
        return bool(is_made or is_unknown or is_linked or self.neighbours.has(name))

    def _has_unused(self) -> bool:
        """A manifest that was just saved and that no command names, so that one name is wrong."""
        steps = self._page.steps
        saved = [step for step in steps if step.action == Action.WRITE][-1:]
        typed = "\n".join(step.command for step in steps if not step.is_block)
        return any(
            manifests.is_whole(step.content)
            and "/" not in step.command
            and step.command not in typed
            for step in saved
        )

    def _write_instead(self, step: Step, name: str) -> None:
        """`cat` with its output is how many pages hand over a file."""
        if step.action == Action.RUN:
            step.action, step.command, step.is_block = Action.WRITE, name, True
            step.content, step.shown = step.shown_text + "\n", []
            self._state.folder.write(name, step.content)


def _inputs_of(step: Step) -> list[str]:
    calls = step.effects.script.calls
    names = list(step.effects.files)
    names += [call.words[1] for call in calls if call.program == "cat" and len(call.words) == 2]
    names += [call.program for call in calls if call.program.startswith("./")]
    return [name for name in names if not addresses.URL.match(name)]
