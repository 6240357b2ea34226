"""Serves clients from a long-lived process that keeps their worktrees watched and in memory."""
