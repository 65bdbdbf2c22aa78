"""Gives every block of a page its part: commands, their output, a file, or a reason to skip it."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from kindlab.errors import UsageError
from kindlab.pages.plan import file_blocks, footprint, instructions, manifests, outputs, prose
from kindlab.pages.plan.addresses import Reach
from kindlab.pages.plan.feasibility import Feasibility, State
from kindlab.pages.plan.file_blocks import Surroundings
from kindlab.pages.plan.folder import names_for
from kindlab.pages.plan.model import Action, Page, Step
from kindlab.pages.plan.neighbours import Download, downloads
from kindlab.pages.read import programs, session
from kindlab.pages.read.directives import Directive, directive_in
from kindlab.pages.read.markdown import Block, Code, Comment, Heading, Prose, Wrapper
from kindlab.pages.read.session import Line, Typed

MOST_STEPS = 1000
_OF_THE_PAGE = {"after", "needs"}
_TAB = re.compile(r"""===[!+]* +["']|<TabItem\b|\{\{[<%] *tab\b""")


class Planner:
    def __init__(self, page: Page, blocks: list[Block], state: State, reach: Reach) -> None:
        self._page, self._blocks, self._state = page, blocks, state
        self._feasibility = Feasibility(page, state, reach)
        self._paragraphs: list[Prose] = []  # since the last block of code, or heading
        self._heading = ""
        self._directives: dict[str, Directive] = {}
        self._commands: list[Step] = []  # of the last block, while their output may yet come
        self._unchecked: list[Step] = []
        self._exercise = 0
        self._is_in_a_tab = False

    def plan(self, beside: list[Download]) -> None:
        paragraphs = (block.text for block in self._blocks if isinstance(block, Prose))
        linked = [target for text in paragraphs for target in prose.links_in(text)]
        self._feasibility.neighbours.add_downloads([*beside, *downloads(self._page.file, linked)])
        self._feasibility.linked |= {PurePosixPath(target).name for target in linked}
        for index, block in enumerate(self._blocks):
            if isinstance(block, Code):
                self._code(block, index)
            elif isinstance(block, Comment):
                self._comment(block)
            elif isinstance(block, Wrapper):
                self._wrapper(block)
            elif isinstance(block, Heading) and not self._announces_output(block):
                self._end_section(block.text)
            elif isinstance(block, Prose | Heading) and re.search(
                r"\w", block.text.replace("&nbsp;", "")
            ):
                self._paragraphs.append(Prose(block.line, block.text))
                self._state.folder.mentioned += prose.files_in(block.text)
        self._end_section("")
        for directive in self._directives.values():
            cause = (
                f"{self._page.id}:{directive.line}: no block follows the comment {directive.name}."
            )
            raise UsageError(cause, "Put it just above the block that it is about.")
        self._page.steps.sort(key=lambda step: step.line)
        self._page.missing_images = footprint.images_meant_to_be_missing(self._page)

    def _end_section(self, heading: str) -> None:
        self._check_commands()
        self._note_prose([])
        self._feasibility.leave_session()
        self._page.title = self._page.title or heading
        self._heading, self._paragraphs, self._commands = heading, [], []

    def _announces_output(self, heading: Heading) -> bool:
        is_short = len(heading.text.split()) <= 3
        return bool(self._commands and is_short and prose.OUTPUT.search(heading.text))

    def _wrapper(self, block: Wrapper) -> None:
        if block.text.startswith("<details") and "output" not in block.text.lower():
            self._exercise = block.line
        self._is_in_a_tab |= bool(_TAB.match(block.text))
        if prose.OUTPUT.search(block.text):
            self._paragraphs.append(Prose(block.line, block.text))

    def _comment(self, comment: Comment) -> None:
        directive = directive_in(comment, self._page.id)
        if directive and directive.name == "setup":
            self._check_commands()
            for typed in session.commands_in(Code(directive.line, directive.value, "bash")) or [
                Typed(directive.line, directive.value)
            ]:
                self._unchecked.append(self._add(Step(typed.line, typed.text)))
        elif directive and directive.name not in _OF_THE_PAGE:
            self._directives[directive.name] = directive

    def _code(self, code: Code, index: int) -> None:
        between = [paragraph.text for paragraph in self._paragraphs]
        lead = between[-1] if between else self._heading
        owner = None if "file" in self._directives else outputs.owner(code, self._commands, between)
        is_script = "file" in self._directives or file_blocks.is_script(code, lead)
        found = [] if is_script else session.commands_in(code, self._state.defined, bool(owner))
        if owner and not found:
            self._output(code, owner)
        else:
            self._check_commands()
            self._note_prose(found)
            if not found and code.text.strip():
                self._file(code, index, lead)
            after = self._paragraph_after(index)
            self._commands = [self._command(typed, lead, after) for typed in found]
            self._unchecked = list(self._commands)
            for step in self._commands:  # it often repeats the block for bash
                step.is_alternative |= code.language in session.WINDOWS_LANGUAGES
        self._paragraphs, self._directives, self._is_in_a_tab = [], {}, False
        self._heading = ""

    def _command(self, typed: Typed, lead: str, after: str) -> Step:
        step = Step(typed.line, typed.text, shown=typed.output, exercise=self._exercise)
        remark = "".join(re.findall(r"\s(#.*)", typed.text)[-1:])
        hints = [typed.comment, remark, prose.sentences(lead)[-1], prose.sentences(after)[0]]
        step.may_fail = any(map(prose.FAILURE.search, hints))
        step.is_alternative = self._is_in_a_tab or any(
            map(prose.ALTERNATIVE.search, [typed.comment, lead])
        )
        step.must_fail = "fails" in self._directives
        if limit := self._directives.get("time-limit"):
            step.time_limit = int(limit.value.rstrip(" s"))
        if skip := self._directives.get("skip"):
            step.skip(skip.value or "The page says to skip it.")
        return self._add(step)

    def _output(self, code: Code, owner: Step) -> None:
        if skip := self._directives.get("skip"):
            self._skip_block(code, skip.value or "The page says not to compare this output.")
        else:
            owner.shown = [Line(code.line + n, text) for n, text in enumerate(code.lines)]
            owner.shares_output = self._commands.index(owner)
        self._commands = []

    def _file(self, code: Code, index: int, lead: str) -> None:
        if skip := self._directives.get("skip"):
            self._skip_block(code, skip.value or "The page says to skip it.")
            return
        folder, given = self._state.folder, self._directives.get("file")
        around = Surroundings(
            lead, self._paragraph_after(index), self._edited(), [*self._applied(index)]
        )
        name = given.value if given else file_blocks.name_of(code, around, folder)
        if not name and code.language in session.WINDOWS_LANGUAGES:
            step = self._skip_block(code, "It is for a shell of Windows, and pages run in bash.")
            step.is_opaque = bool(re.search(r"\b(?:kubectl|helm) ", code.text))
            return
        if not name:
            is_part = code.language in {"yaml", "yml"} and not manifests.is_whole(code.text)
            step = self._skip_block(code, "It is no command, and the page names no file for it.")
            if not is_part:  # the prose may have the reader apply it
                known = {name for earlier in self._page.steps for name in earlier.changes}
                step.changes = set(manifests.names_in(code.text)) - known
            elif prose.EDIT.search(lead) or prose.ADDITION.search(lead):
                edited = (each for each in around.applied if not self._quotes(code, each))
                step.changes = {name for each in edited for name in names_for(each)}
            return
        earlier = self._feasibility.text_of(name)
        if given or file_blocks.is_all_of(name, code, around, folder, earlier):
            step = self._add(Step(code.line, name, Action.WRITE, is_block=True, content=code.text))
            step.changes = names_for(name)
            folder.write(name, code.text)
        else:
            step = self._skip_block(code, f"It is only a part of {name}, to be put in by hand.")
            step.changes = set() if self._quotes(code, name) else names_for(name)

    def _quotes(self, code: Code, name: str) -> bool:
        """Whether the block only repeats lines of that file."""
        text = self._feasibility.text_of(name)
        return all(line.strip(" .") in text for line in code.lines)

    def _note_prose(self, following: list[Typed]) -> None:
        for step in instructions.in_prose(self._paragraphs, following, self._page.steps):
            self._add(step)

    def _check_commands(self) -> None:
        """Not before their output is known, which may stand in the next block."""
        for step in self._unchecked:
            self._feasibility.check(step)
        self._unchecked = []

    def _edited(self) -> str:
        calls = self._commands[-1].effects.script.calls if self._commands else []
        return "".join(call.words[-1] for call in calls[-1:] if call.program in programs.EDITORS)

    def _applied(self, index: int) -> Iterator[str]:
        """The files that the next block hands to a tool."""
        following = (
            block for block in self._blocks[index + 1 : index + 12] if isinstance(block, Code)
        )
        for code in list(following)[:1]:
            for typed in session.commands_in(code):
                for tool in Step(typed.line, typed.text).effects.tools:
                    yield from (
                        name.removeprefix("./")
                        for name in tool.files
                        if prose.files_in(name) and not self._feasibility.neighbours.has(name)
                    )

    def _paragraph_after(self, index: int) -> str:
        return "".join(b.text for b in self._blocks[index + 1 : index + 2] if isinstance(b, Prose))

    def _skip_block(self, code: Code, reason: str) -> Step:
        first, *rest = code.text.strip().split("\n")
        return self._add(
            Step(code.line, first + " ..." * bool(rest), Action.SKIP, reason, is_block=True)
        )

    def _add(self, step: Step) -> Step:
        self._page.steps.append(step)
        if len(self._page.steps) > MOST_STEPS:
            cause = f"The page {self._page.id} has more than the limit of {MOST_STEPS} steps."
            raise UsageError(cause, "Split it into several pages.")
        return step
