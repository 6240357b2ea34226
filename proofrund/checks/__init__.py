"""Runs checks, and says whether each is PASS, FAIL, STALE or NOT RUN."""
