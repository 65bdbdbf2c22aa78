"""Remembers how many hints a learner has had, in the cache rather than among their files."""

from contextlib import suppress

from kindlab.errors import EnvironmentFailure
from kindlab.learn.folder import Folder
from kindlab.learn.task import Task
from kindlab.settings import Settings
from kindlab.supply.cache import Cache, fingerprint


def next_level(task: Task, folder: Folder, settings: Settings) -> int:
    name, level = f"hints/{fingerprint(folder.path, task.id)}", 1
    with suppress(OSError, ValueError):
        level += int((settings.cache / name).read_text())
    with suppress(EnvironmentFailure):  # a hint is worth giving even if it cannot be counted
        Cache(settings.cache).write(name, str(level))
    return level
