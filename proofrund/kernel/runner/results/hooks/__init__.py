"""Code that is copied next to a run and loaded into the project's own Python or Node."""
