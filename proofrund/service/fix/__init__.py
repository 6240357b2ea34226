"""Opening a fix, trying it, and reporting on it."""
