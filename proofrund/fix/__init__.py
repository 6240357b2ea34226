"""Tries a bug fix on several versions of the code, and gives a verdict."""
