"""Makes mutants of source code, and avoids needless rebuilds between them."""
