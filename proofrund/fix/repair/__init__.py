"""Has an agent write a test and a fix in a scratch copy, and applies only a VERIFIED patch."""
