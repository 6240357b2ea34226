"""Writes receipts as signed in-toto statements, and verifies them against another checkout."""
