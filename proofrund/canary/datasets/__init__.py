"""Reads data files and makes corrupted versions of them. The originals are never written."""
