"""Holds a commit or a CI job to the checks that the config requires."""
