"""Composes formulas, conditions and their English from the stored expressions."""
