"""The two ways to evaluate a checked program. Both leave its rows in DuckDB tables."""
