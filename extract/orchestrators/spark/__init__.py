"""PySpark. A chain of DataFrame calls is written out as SQL, for the binder to trace."""
