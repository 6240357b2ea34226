"""Wraps git and every call that works only on POSIX systems. A port would change this package."""
