"""Writes the pages of docs/reference/ that come from the code. scripts/reference runs it."""
