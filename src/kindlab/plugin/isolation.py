"""Runs pytest on a labs folder, clear of any pytest settings and plugins of the user's."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import pytest

from kindlab.settings import Settings
from kindlab.supply.cache import fingerprint


def run_pytest(
    labs: Path,
    settings: Settings,
    plugins: Sequence[str],
    arguments: Sequence[str],
    objects: Sequence[object] = (),
) -> int:
    with pytest.MonkeyPatch.context() as patch:
        # Through the environment as well, for xdist's workers.
        patch.setattr(sys, "dont_write_bytecode", True)
        patch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
            patch.delenv(name, raising=False)
        return pytest.main(
            [
                *(word for plugin in plugins for word in ("-p", plugin)),
                *("-c", os.devnull, f"--rootdir={labs}", f"--confcutdir={labs}"),
                *("-o", f"cache_dir={settings.cache / 'pytest' / fingerprint(labs)}"),
                *("-W", "ignore::pytest.PytestCacheWarning"),  # kindlab itself tells of a full disk
                *("-W", "ignore::pytest.PytestAssertRewriteWarning", "--import-mode=importlib"),
                *(f"--kindlab-labs={labs}", f"--kindlab-course={settings.course}"),
                *(*arguments, str(labs)),
            ],
            plugins=objects,
        )
