"""Terraform, evaluated as far as the repository gives values. A value is worked out only when a
reader asks for it, so passwords are never looked at."""
