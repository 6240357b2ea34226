"""The async shell around the engine."""
