"""The modules that hold tasks, in the lesson's order. Any others are their helpers."""

ORDER = ["replicaset", "vitrine", "rescue", "batch", "revisions", "planning"]
