"""Extractors: they record what each input says, with file and line."""
