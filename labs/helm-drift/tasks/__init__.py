"""The modules that hold tasks, in the lesson's order. Any others are their helpers."""

ORDER = ["scaffold", "repair", "adopt", "orphan", "unstick"]
