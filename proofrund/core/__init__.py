"""Records and rules. No I/O, clock or async."""
