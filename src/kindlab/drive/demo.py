"""The commands that show an erratum to the lesson's author.

They start in an empty folder, and are really run, so the sheet holds nothing that has not worked.
"""

import shlex
import textwrap
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from kindlab.drive.shell import Output, Shell
from kindlab.errors import UsageError


class Demo:
    def __init__(self, shell: Shell) -> None:
        self._lab_files = shell.folder
        self._shell = replace(shell, folder=shell.folder.with_name("empty"))
        self._shell.folder.mkdir()
        self._evidence = shell.evidence

    @property
    def folder(self) -> Path:
        return self._shell.folder

    def __call__(self, script: str, *, check: bool = True) -> Output:
        """Runs a script in bash. Unless `check` is false, any failure in it fails the claim."""
        output = self._shell(textwrap.dedent(script).strip(), check=check, strict=check)
        self._add_last_step()
        return output

    def show(self, script: str, *, check: bool = True) -> Output:
        """Runs a script whose output makes the point, and so goes on the sheet too."""
        output = self(script, check=check)
        step = self._evidence.transcript[-1]
        self._evidence.demo[-1]["output"] = step["stdout"] + step["stderr"]
        return output

    def write(self, name: str, content: str | Mapping[str, Any]) -> Path:
        if not (self.folder / name).parent.is_dir():
            self(f"mkdir -p {shlex.quote(str(Path(name).parent))}")
        path = self._shell.write(name, content)
        self._add_last_step()
        return path

    def copy(self, name: str) -> None:
        """Writes out a file or a folder of manifests/LAB/."""
        if not (source := self._lab_files / name).exists():
            raise UsageError(f"The lab has no file {name}.", "Give its path in manifests/LAB/.")
        # The deepest first, so that one mkdir serves.
        for file in sorted([source, *source.rglob("*")], key=lambda it: (-len(it.parts), it)):
            if file.is_file():
                self.write(str(file.relative_to(self._lab_files)), file.read_text())

    def given(self, variable: str, value: object, *, instead: str) -> None:
        """Sets a variable to what only kindlab has. The author's copy sets it to `instead`."""
        self._shell = self._shell.with_env(**{variable: str(value)})
        command = f"{variable}={shlex.quote(instead)}"
        self._evidence.demo.append({"command": command, "stdin": "", "stands_in": bool(instead)})

    def _add_last_step(self) -> None:
        step = self._evidence.transcript[-1]
        self._evidence.demo.append({"command": step["command"], "stdin": step["stdin"]})
