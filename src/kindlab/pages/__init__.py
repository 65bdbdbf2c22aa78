"""Markdown lessons, run as they are written. docs/guides/pages.md is the manual.

`read` turns a page into blocks and commands, `plan` decides what to do with each, `run` types them
into a sealed terminal, `match` compares the outputs, and `update` writes them back.
"""
