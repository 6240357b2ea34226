"""Shows the evidence to people: as a web page, as Markdown, and as a listing of the log."""
