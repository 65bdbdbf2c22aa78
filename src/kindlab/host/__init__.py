"""This machine: its processes, its container engine, its limits."""
