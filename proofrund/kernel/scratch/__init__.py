"""Archives versions of the code, and makes scratch copies in which to run them outside the worktree."""
