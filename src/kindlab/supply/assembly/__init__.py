"""The `packages` source: tools and images put together from Debian and conda-forge."""
