"""Finds the files that a check reads, from one run under strace, and proposes or audits its `inputs`."""
