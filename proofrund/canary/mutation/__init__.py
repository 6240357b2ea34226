"""Making mutants of source code, and sparing their builds needless work."""
