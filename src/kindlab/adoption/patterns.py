"""The few patterns that stand for a survey's lessons in kindlab.toml."""

import glob
import os
from collections import defaultdict
from pathlib import Path

from kindlab.adoption.survey import NO_LESSONS_IN, Survey

_MOST_FOLDERS = 6


def pages(found: Survey) -> list[str]:
    """They are wide, since `pages_with` narrows them, and so they also find later lessons."""
    return [
        str(Path(glob.escape(str(folder)), "**", f"*{suffix}")) if folder else f"*{suffix}"
        for folder, lessons in _by_folder(found).items()
        for suffix in sorted({lesson.suffix for lesson in lessons})
    ]


def exclude(found: Survey) -> dict[str, str]:
    """For what those would take in by mistake, with the reason for each."""
    folders = _by_folder(found)
    with_lessons = {folder for page in found.lessons for folder in page.parents}
    reasons = found.left_out | dict.fromkeys(found.unreadable, "cannot be read")
    by_name, groups = {}, defaultdict(list)
    for page, reason in sorted(reasons.items()):
        if not any(page.is_relative_to(it) if it else len(page.parts) == 1 for it in folders):
            continue
        if names := NO_LESSONS_IN.keys() & page.parts:
            by_name[f"**/{min(names)}"] = reason
        else:  # the pages of a folder without lessons share one line
            top = [page, *(it for it in page.parents if it not in with_lessons)][-1]
            groups[top, reason].append(page)
    return by_name | {
        glob.escape(os.path.commonpath(group)): reason for (_, reason), group in groups.items()
    }


def _by_folder(found: Survey) -> dict[Path | None, list[Path]]:
    """Those that were named, or else those at the top. None has the pages that are in no folder."""
    groups: dict[Path | None, list[Path]] = defaultdict(list)
    for page in found.lessons:
        named = next((it for it in found.within if it.parts and page.is_relative_to(it)), None)
        groups[named or (page.parents[-2] if page.parent.parts else None)].append(page)
    is_too_long = len(groups) > _MOST_FOLDERS and Path() in found.within
    return {Path(): [*found.lessons]} if is_too_long else groups
