"""Runs commands under podman or Docker, on a scratch copy of the code."""
