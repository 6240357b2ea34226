"""Git, and every call that works only on POSIX systems. A port changes this package."""
