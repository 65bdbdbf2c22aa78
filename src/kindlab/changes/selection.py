"""Divides pages and claims into those that a change touches, each with a reason, and the rest."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from kindlab.changes import page_files
from kindlab.changes.change import Change
from kindlab.changes.lab_files import Code, Labs
from kindlab.changes.need_files import EVERYTHING, EXPERIMENTS, PAGES, NeedFiles
from kindlab.changes.page_entries import PageEntries
from kindlab.claims.claim import Claim
from kindlab.course.course import load
from kindlab.course.image_names import short_name
from kindlab.lessons.folder import Lessons
from kindlab.pages.library import Library
from kindlab.report.model import Changed
from kindlab.resources import BUILT_IN_COURSE, COURSE_FILE
from kindlab.settings import Settings


def divide(claims: Sequence[Claim], ref: str, settings: Settings, library: Library) -> Changed:
    """`library` has the plans of the pages among them."""
    causes = _Causes(claims, ref, settings, library)
    reasons = {claim.id: next(filter(None, causes.of(claim)), "") for claim in claims}
    touched = {claim_id: reason for claim_id, reason in reasons.items() if reason}
    return Changed(ref, causes.change.base, touched, [it for it in reasons if it not in touched])


class _Causes:
    def __init__(
        self, claims: Sequence[Claim], ref: str, settings: Settings, library: Library
    ) -> None:
        course = load(settings.course)
        labs, files = settings.labs or course.labs, [Path(claim.file) for claim in claims]
        # The built-in course also serves pages and labs that are in somebody else's repository.
        is_borrowed = settings.course == BUILT_IN_COURSE and files
        self.change = change = Change(ref, files[0].parent if is_borrowed else course.root)
        code = Code(change, course.root, labs)
        self._needs = NeedFiles(change, code, course, settings).touched
        self._entries = PageEntries(change, course)
        self._labs = Labs(change, code, labs, Lessons(settings))
        self._library = library
        self._pages = set(files)

    def of(self, claim: Claim) -> Iterator[str]:
        """Empty for each thing that does not touch it. Those that say the most come first."""
        file = Path(claim.file)
        if self.change.at(file):
            yield "its own file has changed"
        yield self._needs.get(EVERYTHING, "")
        if claim.is_page:
            yield from self._of_page(file)
        else:
            yield self._labs.why(claim) or self._needs.get(EXPERIMENTS, "")
        for need in sorted({*claim.all_needs, *claim.needs}):
            kind, _, name = need.partition(":")
            spelling = f"{kind}:{short_name(name)}" if kind.endswith("image") else need
            yield self._needs.get(spelling, "")
        # Without a kindlab.toml that it had, it belongs to another course.
        courses = self.change.at(*(folder / COURSE_FILE for folder in file.parents))
        yield self.change.why(course for course in courses if not course.exists())
        if not self.change.can_tell(file):
            yield "git ignores its file, or it is outside the repository"

    def _of_page(self, file: Path) -> Iterator[str]:
        page = self._library.plan(file)
        for each in page.sequence:
            if self.change.at(each.file.path):
                yield f"it continues {each.id}, which has changed"
            yield self.change.why(page_files.changed_sources(each, self.change))
        yield self._entries.why(page) or self._needs.get(PAGES, "")
        yield self.change.why(page_files.changed_inputs(page, self.change, self._pages))
