"""dlt: its pipelines in Python, and its schemas."""
