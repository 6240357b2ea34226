"""Reads what the tests of a run did, from the reports of hooks, from JUnit files and from printed text."""
