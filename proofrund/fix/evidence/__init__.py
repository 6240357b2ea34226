"""Presents the evidence of a fix: its diffs, a write-up, and a signed package."""
