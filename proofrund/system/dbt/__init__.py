"""Reading how dbt is called, what it would write, and what it reports."""
