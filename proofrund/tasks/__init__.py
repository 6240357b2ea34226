"""Keeps a list of tasks that close only on evidence, and reopen when that evidence changes."""
