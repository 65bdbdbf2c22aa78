"""The lesson's headings."""

CONFIG_MAPS = "ConfigMaps"
