"""Konstruct: where a column comes from, how it is calculated, what a change breaks."""
