"""Reading data files, and making corrupted versions of them. The originals are only ever read."""
