"""Compares what a command printed with what the page shows."""
