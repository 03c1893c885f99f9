"""Rows sampled from a warehouse."""
