"""Meltano projects."""
