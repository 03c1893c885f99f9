"""Airbyte: Octavia files, API exports and Terraform."""
