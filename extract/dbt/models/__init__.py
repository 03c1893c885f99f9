"""Each model as SQL, for the binder."""
