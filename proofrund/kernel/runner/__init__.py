"""Runs a command on one version of the code, and observes what happens."""
