"""Finding columns, relations and terms by their words, and by their meaning."""
