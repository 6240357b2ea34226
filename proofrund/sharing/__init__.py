"""Carries receipts between machines, through a git remote or in a file."""
