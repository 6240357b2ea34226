"""Scratch copies and archived versions: any version of the code, ready to run outside the worktree."""
