"""Breaking code or data in a scratch copy, and rerunning a check on it."""
