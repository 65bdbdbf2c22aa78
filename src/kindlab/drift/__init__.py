"""Compares what Helm remembers with what the cluster holds, by GET requests alone."""

from kindlab.drift.differences import Difference
from kindlab.drift.manifest import declared_objects
from kindlab.drift.releases import Finding, Release
from kindlab.drift.survey import Survey, examine, survey
from kindlab.drift.volumes import Orphan

__all__ = [
    "Difference",
    "Finding",
    "Orphan",
    "Release",
    "Survey",
    "declared_objects",
    "examine",
    "survey",
]
