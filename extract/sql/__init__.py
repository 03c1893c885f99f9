"""SQL text to facts: split and parse, outline, then bind names."""
