"""Breaks code or data in a scratch copy, to see whether a check notices."""
