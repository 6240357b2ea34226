"""Canaries: breaking things on purpose, to see whether a check notices."""
