"""From a request to its answer. The daemon calls this, and so does a client that has no daemon."""
