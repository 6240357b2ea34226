"""Computes the fingerprint of a worktree, and keeps it current."""
