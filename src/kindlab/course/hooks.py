"""Calls a function that a course or an add-on names as "FILE.py:FUNCTION"."""

import runpy
import traceback
from typing import Any

from kindlab.errors import EnvironmentFailure, KindlabError


def call(hook: str, *arguments: object) -> Any:
    file, _, name = hook.rpartition(":")
    try:
        if not callable(function := runpy.run_path(file).get(name)):
            raise EnvironmentFailure(f"{file} has no function {name}.", "Check kindlab.toml.")
        return function(*arguments)
    except KindlabError:
        raise
    except (Exception, SystemExit) as slip:
        lines = [f.lineno for f in traceback.extract_tb(slip.__traceback__) if f.filename == file]
        place = f"{file}:{lines[-1]}" if lines else file
        raise EnvironmentFailure(f"{place}: {type(slip).__name__}: {slip}") from None
