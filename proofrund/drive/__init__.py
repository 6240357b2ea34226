"""Has an agent do a task in a scratch copy, and accepts the work only if it passes the gate."""
