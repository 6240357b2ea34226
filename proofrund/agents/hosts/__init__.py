"""Putting ProofRun into an agent host's settings, and taking it out."""
