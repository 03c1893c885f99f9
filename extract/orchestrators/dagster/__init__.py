"""Dagster: assets, ops, graphs and jobs, and what starts them."""
