"""A reader for each tool. It turns configuration into `Sync`s, and knows no table of the SQL."""
