"""Fix verdicts: the records, and the rules that judge them."""
