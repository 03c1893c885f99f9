"""dbt's Jinja, in a sandbox."""
