"""A receipt's context: what a result rested on besides the code that its fingerprint covers.

`recording` finds that out for a run, `present` reads the same things as they are now, and `parts` compares
the two. A context only ever makes a receipt STALE, so a gap in one is no worse than having none.
"""
