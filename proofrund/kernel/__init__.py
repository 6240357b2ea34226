"""Provides what every feature builds on: fingerprints, the signed log, the runner and scratch copies.

It imports no feature.
"""
