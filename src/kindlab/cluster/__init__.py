"""The life cycle of a kind cluster, and what is added to it."""
