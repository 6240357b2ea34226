"""Rewrites test files, so that they repeat their tests with variations and report what each assertion saw."""
