"""A course as data: its kindlab.toml, the add-ons that it may use, and its lock file."""
