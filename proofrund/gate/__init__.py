"""Blocks a commit or fails a CI job unless the required checks pass."""
