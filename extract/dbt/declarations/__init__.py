"""Facts about what YAML, configs and seed files declare."""
