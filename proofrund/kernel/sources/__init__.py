"""Reads source files to tell tests from product code, and to follow what a script calls."""
