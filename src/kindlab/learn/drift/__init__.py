"""Compares what Helm remembers with what the cluster holds, by GET requests alone."""

from kindlab.learn.drift.differences import Difference
from kindlab.learn.drift.releases import Finding, Release, declared_objects
from kindlab.learn.drift.survey import Survey, examine, survey
from kindlab.learn.drift.volumes import Orphan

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
