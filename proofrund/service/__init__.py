"""Use cases, as blocking code."""
