"""Works out the fingerprint of a worktree, and keeps it current."""
