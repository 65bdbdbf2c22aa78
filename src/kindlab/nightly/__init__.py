"""The nightly run: everything that its workflow does, as code that also runs without GitHub."""
