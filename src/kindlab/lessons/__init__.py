"""The lessons' own texts: where each claim stands in them, and which commands nothing runs."""
