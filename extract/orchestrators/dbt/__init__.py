"""dbt as a task starts it: its commands, and what their selections can name."""
