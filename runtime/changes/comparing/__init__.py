"""Compares two built versions: relations, settings, DAGs and terms, and what follows."""
