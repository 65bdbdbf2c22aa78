"""Pinned, verified tools, images and files, and the cache that keeps them."""
