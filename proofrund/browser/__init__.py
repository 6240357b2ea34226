"""Plays a scenario against the project's app in a real browser, as a test runner."""
