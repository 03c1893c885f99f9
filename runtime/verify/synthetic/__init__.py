"""Rows made up from what a query says of its inputs."""
