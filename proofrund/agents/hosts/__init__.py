"""Adds ProofRun to an agent host's settings, and removes it."""
