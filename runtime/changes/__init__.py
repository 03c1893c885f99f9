"""Compares two versions of a repository, or two columns, by what their SQL means."""
