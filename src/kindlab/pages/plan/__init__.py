"""Decides what to do with each command and block of a page. It runs nothing."""
