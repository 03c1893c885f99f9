"""Assertions about the lineage, for CI."""
