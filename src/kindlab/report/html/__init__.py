"""The report as one HTML page, which loads nothing and works from a file."""

from kindlab.report.html.document import render

__all__ = ["render"]
