"""Implements the `proofrun` command. It sends requests and shows answers; `proofrund` decides statuses."""
