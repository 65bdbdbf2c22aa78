from dataclasses import dataclass


@dataclass(frozen=True)
class ChartFile:
    """One of the course's charts, as an archive in the experiment's folder."""

    path: str
    version: str
    app_version: str
    overrides: tuple[str, ...]
    """Helm arguments that the loaded image calls for. Pass them to an install."""
