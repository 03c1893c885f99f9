"""DAX, as SQL that reads the same columns."""
