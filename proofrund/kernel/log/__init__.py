"""Keeps the signed, hash-chained log, its keys, and the data that its records refer to."""
