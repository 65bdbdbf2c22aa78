"""The files that a page makes, as far as its text tells."""

import os
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from kindlab.pages.plan import arguments, manifests
from kindlab.pages.plan.effects import Effects
from kindlab.pages.read import programs


@dataclass
class Folder:
    """It passes from page to page of a sequence."""

    texts: dict[str, str] = field(default_factory=dict)  # by the path that the page gives
    made: set[str] = field(default_factory=set)  # the last parts of paths that commands make
    mentioned: list[str] = field(default_factory=list)  # paths in the prose, in order
    has_unknown_files: bool = False

    def write(self, path: str, text: str) -> None:
        self.texts.pop(path, None)
        self.texts[path] = text
        self.made |= set(PurePosixPath(path).parts)

    def note(self, effects: Effects) -> None:
        script = effects.script
        for call in script.calls:
            is_chart = call.program == "helm" and arguments.of(call).verb == "create"
            if is_chart or call.program in {
                "mkdir",
                "touch",
                "tee",
                "cp",
                "mv",
                "ln",
                *programs.EDITORS,
            }:
                self.made |= {part for word in call.words[1:] for part in PurePosixPath(word).parts}
            elif call.program in programs.UNPACKERS or call.program not in programs.KNOWN:
                self.has_unknown_files |= not effects.only_reads
            elif call.program == "helm" and arguments.of(call).verb in {"pull", "package", "fetch"}:
                self.has_unknown_files = True
        tees = [call.words[-1] for call in script.calls if call.program == "tee"]
        for path in [*script.written, *tees]:
            earlier = self.texts.get(path, "") if script.appends else ""
            self.write(path, earlier + "\n".join(script.heredocs))

    def full_path(self, name: str) -> str:
        """Prose soon shortens mychart/values.yaml to values.yaml."""
        if name in self.texts:
            return name
        known = reversed([*self.mentioned, *self.texts])
        return next((path for path in known if path.endswith(f"/{name}")), name)

    def holding(self, text: str) -> str:
        """The file that has an earlier version of this manifest."""
        wanted = manifests.identity(text)
        found = (path for path, held in self.texts.items() if manifests.identity(held) == wanted)
        return next(reversed(list(found)), "") if all(wanted) else ""

    def has_made(self, name: str) -> bool:
        parts = PurePosixPath(name).parts
        return not parts or parts[-1] in self.made or (len(parts) > 1 and parts[0] in self.made)

    def text_of(self, name: str) -> str:
        """Of that file, or of those in that folder."""
        wanted = f"/{os.path.normpath(name)}/".replace("/./", "/")
        return "\n---\n".join(
            text
            for path, text in self.texts.items()
            if wanted in f"/{path}/" or wanted.endswith(f"/{path}/")
        )


def names_for(path: str) -> set[str]:
    """By which a command refers to that file: its own name, or that of the chart that holds it."""
    parts = PurePosixPath(path).parts
    return {*parts[-1:], *parts[:1]} - {"/", "~", ".."}
