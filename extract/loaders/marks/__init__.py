"""Loaders with no configuration here, known by the columns and tables that they leave."""
