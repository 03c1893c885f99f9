"""Fivetran: Terraform, and the lineage tables of its Platform Connector."""
