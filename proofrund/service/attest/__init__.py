"""Evidence that travels: making attestations, and checking them elsewhere."""
