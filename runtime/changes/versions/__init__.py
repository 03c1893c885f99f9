"""Lays out and builds a version of a repository. git is only read."""
