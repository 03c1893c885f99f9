"""Puts changes into words, for the terminal and for a pull request."""
