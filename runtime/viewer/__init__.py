"""graph.html: its data, and the page that shows it."""
