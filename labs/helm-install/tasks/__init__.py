"""The modules that hold tasks, in the lesson's order. Any others are their helpers."""

ORDER = ["concepts", "values", "release", "exercises", "safe_command"]
