"""The shipped questions and checks, as package data."""
