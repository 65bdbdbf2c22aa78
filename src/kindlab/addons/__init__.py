"""The add-ons that come with kindlab. Each is an addon.toml, in the format of kindlab.toml."""
