"""Reads `.proofrun.yml`, and detects the checks of a project that has none."""
