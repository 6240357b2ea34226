"""Hooks that stop a coding agent from ending its turn without receipts."""
