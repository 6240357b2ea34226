"""Decides whether a fix is general, or was written only to please its test."""
