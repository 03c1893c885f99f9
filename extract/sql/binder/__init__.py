"""Binds the names of an outline to columns, and records the result scope by scope."""
