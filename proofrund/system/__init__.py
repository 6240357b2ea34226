"""The outside world, one thing a module."""
