"""Maintains an installation: `doctor` finds problems, and `gc` frees disk space."""
