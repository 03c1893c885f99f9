"""What `dbt parse` finds: the target, and each node with its config and its name."""
