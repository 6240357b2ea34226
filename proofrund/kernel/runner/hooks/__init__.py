"""Holds the hooks that are copied to a temporary folder and loaded by the project's Python, Node or cargo."""
