"""Which changed files a page rests on.

Its terminal gets every small file beside it, and all of a folder that it enters. Most of those are
there for other pages. So a file counts only if a command names it or its folder, or if a script,
a kustomization or a chart that is so named does.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from os.path import normpath
from pathlib import Path

from kindlab.changes.change import LONGEST_PATH, Change
from kindlab.course import lock_file
from kindlab.pages import known
from kindlab.pages.plan import arguments, prose
from kindlab.pages.plan.arguments import Arguments
from kindlab.pages.plan.effects import effects_of
from kindlab.pages.plan.model import Page, Step
from kindlab.pages.plan.neighbours import files_under
from kindlab.pages.read import killercoda, site
from kindlab.pages.read.page_file import MOST_BYTES, SUFFIXES
from kindlab.pages.read.shell import Call
from kindlab.resources import COURSE_FILE

_UNKNOWN_PART = re.compile(r"\$\{[^{}]*\}|\$\w+|\{[\w.-]*,[\w.,-]*\}")
_WORD = re.compile(r"[\w./*?+@-]+")
_ENCLOSED = re.compile(r"""(?:["']|:[-=])([^"'{}\n]+)["'}]""")  # in quotes, or as in ${NAME:-this}
_HERE = re.compile(r"\$PWD\b|\$\{PWD\}|\$\(pwd\)")
_GLOB = re.compile(r"[*?[]")
_OF_THE_COURSE = {COURSE_FILE, known.FILE_NAME, lock_file.path_in(Path()).name}
_MAY_NAME_FILES = re.compile(r"[kK]ustomization(\.ya?ml)?|Chart\.yaml|Makefile|.*\.(sh|bash|py|mk)")
# Programs and verbs that look at the current folder without being told to.
_OF_THE_FOLDER = {"ls", "find", "tree", "make", "kustomize"}
_VERBS_OF_THE_FOLDER = {"kustomize", "lint", "dependency", "dep"}
_TAKE_NO_FOLDER = {"cd", "pushd", "echo", "printf", "jq", "yq", "tr", "cut", "awk", "sed"}


def changed_sources(page: Page, change: Change) -> list[Path]:
    """Of its text: what it includes, and what gives it its parameters or its place in a series."""
    return change.at(*site.sources_of(page.file), *killercoda.sources_of(page.file.path))


def changed_inputs(page: Page, change: Change, pages: set[Path]) -> Iterator[Path]:
    """Of its commands, and those of the pages before it, which share its terminal."""
    places = (place for each in page.sequence for place in (*each.copies, *each.addresses))
    if change.is_only_of(pages) and not any(it.lower().endswith(SUFFIXES) for it in places):
        return  # as most changes are, and a large course then saves seconds
    uses = _Uses(page)
    for named in uses.named:
        folder = next(it for it in (named, *named.parents) if not _GLOB.search(uses.within(it)))
        for file in change.at(folder):
            is_given = file in uses.given or not os.path.isfile(file)  # noqa: PTH113 (never raises)
            # A folder of pages is named for its other files, as in `kubectl apply -f .`.
            is_for_reading = file in pages or page.file.path.is_relative_to(folder)
            is_page = file.suffix.lower() in SUFFIXES and is_for_reading
            is_meant = file == named or not (is_page or file.name in _OF_THE_COURSE)
            if is_given and is_meant and uses.covers(named, file):
                yield file


class _Uses:
    def __init__(self, page: Page) -> None:
        self._pages, self._root = page.sequence, page.file.root
        mapped = [source for each in self._pages for source in each.addresses.values()]
        self.given = {Path(normpath(it)) for each in self._pages for it in each.copies.values()}
        self.given |= {path for source in mapped for path in files_under(source)}
        self.named: dict[Path, None] = {}  # files, folders and patterns, which need not exist
        self._places: set[str] = set()  # the same, by their paths in the terminal
        self._read: set[Path] = set()
        self._working = {"."}  # more than one, where `cd` cannot be followed
        self._visited = {"."}
        for step in (step for each in self._pages for step in each.steps):
            self._note_step(step)
        for path in (*mapped, *self._linked()):
            self._note(path)
        self.named |= dict.fromkeys(mapped)  # which alone may be outside the course

    def within(self, path: Path) -> str:
        """Only this part of a path is the page's own words, and so may be a pattern."""
        return str(path).removeprefix(str(self._root))

    def covers(self, named: Path, file: Path) -> bool:
        pattern, name = self.within(named), self.within(file)
        if _GLOB.search(pattern) and fnmatchcase(f"{name}/", f"{pattern}/*"):
            return True
        return f"{name}/".startswith(f"{pattern}/")

    def _note_step(self, step: Step) -> None:
        script = step.effects.script
        moves = [call for call in script.calls if call.program in {"cd", "pushd", "popd"}]
        words = {*_words_in(step.command), *_words_in(step.content)}
        words -= {word for call in moves for word in call.words}
        words -= {word for tool in step.effects.tools for word in _names_of_objects(tool)}
        self._note_words(words, self._working)
        # What a page writes into a file starts from that file's folder.
        for written in [step.command] if step.content else script.written:
            self._note_words(words, [Path(it, written).parent for it in self._working])
        for call in script.calls:
            if call in moves:
                self._move(call, is_plain="(" not in step.command)
                self._note_words(words, self._working)
            else:
                self._note_words(_arguments_of(call), self._working)

    def _move(self, call: Call, *, is_plain: bool) -> None:
        target = call.words[-1]
        entered = {normpath(f"{folder}/{target}") for folder in sorted(self._working)[:20]}
        self._visited |= entered
        is_known = is_plain and len(call.words) == 2 and not re.search(r"^[-~/]|\$", target)
        self._working = entered if is_known else set(self._visited)

    def _note_words(self, words: Iterable[str], folders: Collection[str | Path]) -> None:
        places = {
            normpath(f"{folder}/{_HERE.sub('.', word)}")
            for word in words
            if len(word) < LONGEST_PATH
            for folder in folders
        }
        for place in sorted(places - self._places):
            self._places.add(place)
            for page in {each.file.path.parent: each for each in self._pages}.values():
                # Pages also give paths from the root of their repository, and the nearest wins.
                for base in page.file.folders_upwards:
                    self._note(path := Path(normpath(base / place)))
                    if os.path.exists(path):  # noqa: PTH110 (which never raises)
                        break

    def _note(self, named: Path) -> None:
        if named in self.named or not named.is_relative_to(self._root):
            return
        self.named[named] = None
        if os.path.exists(named) or _GLOB.search(self.within(named)):  # noqa: PTH110
            for file in sorted(it for it in self.given - self._read if self.covers(named, it)):
                self._read.add(file)
                self._note_contents(file)

    def _note_contents(self, file: Path) -> None:
        text = _text_that_names_files(file)
        words = set(_words_in(text))
        if re.search(r"ustomization|Chart\.yaml", file.name):
            words |= set(re.findall(r"(?<=- )[./]+", text))
        elif text:
            words |= {f"{word}.py" for word in words if file.suffix == ".py"}  # which it imports
            words |= {it for call in effects_of(text).script.calls for it in _arguments_of(call)}
            self._note_words(words, self._visited)
        for word in sorted(it for it in words if len(it) < LONGEST_PATH):
            self._note(Path(normpath(f"{file.parent}/{word}")))

    def _linked(self) -> Iterator[Path]:
        """A file to which the text links is put into the folder where the reader starts."""
        for page in self._pages:
            for target in prose.links_in(page.file.text):
                name = Path(target).name
                is_named = any(place == "." or fnmatchcase(name, place) for place in self._places)
                if is_named and not name.endswith(SUFFIXES):
                    yield Path(normpath(page.file.path.parent / target))


def _words_in(text: str) -> Iterator[str]:
    """Whatever might be a path. A variable stands for anything, or for the current folder."""
    if re.search(r"\bin \*/?[;\s]", text):  # a loop over all that is there
        yield "."
    plain = _UNKNOWN_PART.sub("*", text).replace("file://", "")
    for word in (*_WORD.findall(plain), *_ENCLOSED.findall(text)):
        if re.search(r"\w", word) and not word.startswith(("-", "//")):
            yield from {word, word.removeprefix("*/").removeprefix("@")}


def _arguments_of(call: Call) -> list[str]:
    """As bash reads them, which keeps odd names whole and tells the folder `.` from a full stop."""
    if call.program in {"kubectl", "helm"}:
        tool = arguments.of(call)
        looks_here = tool.verb.partition(" ")[0] in _VERBS_OF_THE_FOLDER and not tool.words
        return [*tool.files, *set(tool.words) - _names_of_objects(tool), *["."] * looks_here]
    words = [word for word in call.words[1:] if word and word[0] not in "-/" and "\n" not in word]
    if call.program in {"cp", "mv"}:
        return words[:-1]
    looks_here = call.program in _OF_THE_FOLDER and (not words or call.program == "make")
    return [] if call.program in _TAKE_NO_FOLDER else [*words, *["."] * looks_here]


def _names_of_objects(tool: Arguments) -> set[str]:
    """A Deployment is often named like a folder, and is not made from it."""
    return set() if tool.is_helm or tool.verb in {"kustomize", "cp"} else set(tool.words)


def _text_that_names_files(file: Path) -> str:
    with suppress(OSError), file.open(encoding="utf-8-sig", errors="replace") as opened:
        text = opened.read(MOST_BYTES).replace("\0", "")
        if text.startswith("#!") or _MAY_NAME_FILES.fullmatch(file.name):
            return text
    return ""
