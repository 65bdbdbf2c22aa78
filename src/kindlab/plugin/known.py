"""Known differences in a run. A worker marks a page's steps, and the controller alone records."""

from collections import defaultdict
from pathlib import Path

import pytest

from kindlab.claims.verdict import STALE, Verdict
from kindlab.errors import KindlabError, UsageError
from kindlab.host import locks
from kindlab.pages import known
from kindlab.pages.known import Entry, Step
from kindlab.plugin.options import RunOptions, run_options
from kindlab.report.model import Report, label_of
from kindlab.resources import BUILT_IN_COURSE
from kindlab.supply.cache import Cache
from kindlab.text.plain import some_of

_ENTRIES = pytest.StashKey[list[Entry]]()


def check(options: RunOptions) -> None:
    """Ahead of the run, which a damaged file would otherwise spoil."""
    if options.record_known and options.settings.course == BUILT_IN_COURSE:
        raise UsageError(
            "--record-known keeps its file beside your kindlab.toml, and there is none.",
            "Run `kindlab init` in the course's repository first.",
        )
    known.read(_path(options))


def mark(page: str, steps: list[Step], config: pytest.Config) -> None:
    options = run_options(config)
    if _ENTRIES not in config.stash:
        config.stash[_ENTRIES] = known.read(_path(options))
    known.mark(steps, [entry for entry in config.stash[_ENTRIES] if entry.page == page])
    for step in steps if options.record_known else ():
        if step["status"] in STALE and not step.get("updated"):
            step["known"] = True


def settle(report: Report, options: RunOptions) -> str:
    """Notes in the report what no longer occurs. If it records, it returns what it has done."""
    path = _path(options)
    try:
        if not options.record_known:
            _revise(known.read(path), report, path.parent)
            return ""
        # Read anew, since another shard or version may have recorded meanwhile.
        with locks.held(Cache(options.settings.cache).lock_file(path.name), path.name):
            before = known.read(path)
            after = _revise(before, report, path.parent)
            if before or after:
                known.write(path, after)
    except (KindlabError, OSError) as error:
        report.troubles.append(f"Cannot keep the known differences in {path}: {error}")
        return ""
    lines = [f"Known differences: {len(after)}, where there were {len(before)}."]
    if unjudged := [*(result.id for result in report.having(Verdict.ERROR)), *report.not_run]:
        lines.append(f"Nothing was recorded for {some_of(unjudged)}, which got no verdict.")
    return "\n".join([*lines, f"Commit {path}"] if before or after else lines)


def _revise(entries: list[Entry], report: Report, root: Path) -> list[Entry]:
    by_page = defaultdict(list)
    for entry in entries:
        by_page[entry.page].append(entry)
    kept, gone, versions = [], [], label_of(report.environment)
    for result in report.claims:
        own = by_page.pop(result.id, [])
        if result.steps and result.verdict != Verdict.ERROR:
            own, its_gone = known.revised(result.id, result.steps, own, versions)
            gone += its_gone
        kept += own
    for page, own in by_page.items():  # which this run has left out
        (kept if (root / page).exists() else gone).extend(own)
    report.no_longer_known = [{"page": entry.page, "command": entry.command} for entry in gone]
    return kept


def _path(options: RunOptions) -> Path:
    return options.settings.course.with_name(known.FILE_NAME)
