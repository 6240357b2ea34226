"""Serves the live, read-only page of `proofrun ui`."""
