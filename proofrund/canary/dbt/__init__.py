"""Runs the canary of a dbt check, and keeps dbt from writing outside the scratch copy."""
