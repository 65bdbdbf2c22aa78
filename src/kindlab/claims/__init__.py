"""Claims, their needs and their verdicts: plain data."""
