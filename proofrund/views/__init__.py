"""Text and JSON for what the services return."""
