"""Runs a bug fix's commands on several versions of the code, and decides its verdict."""
