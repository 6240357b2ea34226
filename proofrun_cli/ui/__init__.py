"""Serves the live page of `proofrun ui`."""
