"""Sling: replications in files, and in Dagster's assets."""
