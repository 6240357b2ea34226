"""The canary of a check that is dbt, and keeping dbt out of every other."""
