"""What a lab's tasks may use of `kindlab.drift`."""

from kindlab.drift import (
    Difference,
    Finding,
    Orphan,
    Release,
    Survey,
    declared_objects,
    examine,
    survey,
)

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
