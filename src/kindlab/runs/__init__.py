"""A request in, a report out: how `run`, the nightly, the soak and `bisect` all ask for a run.

`in_process.run` shows the run as it goes, and pytest allows it only once in a process.
`apart.run_apart` starts a process for each run, and returns its report.
"""
