"""Traefik's chart and image."""
