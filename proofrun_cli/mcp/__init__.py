"""Implements `proofrun mcp`, which offers some of the client's messages to an agent as tools."""
