"""The report as a web page: one set of templates for the saved file and for the live page."""
