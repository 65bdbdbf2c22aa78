"""Measures kindlab from outside, as a program. docs/speed.md gives the method and the figures."""
