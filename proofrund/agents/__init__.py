"""Provides the hooks that stop a coding agent from ending its turn without receipts.

A host is the program that runs the agent: Claude Code, Codex, Cursor or Gemini. A turn lasts from the user's
prompt to the agent's closing reply.
"""
