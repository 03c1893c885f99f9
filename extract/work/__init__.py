"""How readers run: on every core, with a deep stack, and only once for the same input."""
