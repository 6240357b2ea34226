"""A list of work whose items close only on evidence, and reopen when that evidence changes."""
