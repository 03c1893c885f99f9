"""The look-ups, each from the store to a result class."""
