"""Types a page's steps into a sealed terminal, as a reader would, and judges each."""
