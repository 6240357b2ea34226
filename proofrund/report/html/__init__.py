"""Renders the report as a web page. The saved file and the live page share one set of templates."""
