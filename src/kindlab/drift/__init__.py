"""Compares what Helm remembers with what the cluster holds, by GET requests alone."""

from kindlab.drift.differences import Difference
from kindlab.drift.ignoring import Rule
from kindlab.drift.manifest import declared_objects
from kindlab.drift.notes import Note
from kindlab.drift.releases import Finding, Release
from kindlab.drift.survey import Survey, examine, store_of, survey
from kindlab.drift.volumes import Orphan

__all__ = [
    "Difference",
    "Finding",
    "Note",
    "Orphan",
    "Release",
    "Rule",
    "Survey",
    "declared_objects",
    "examine",
    "store_of",
    "survey",
]
