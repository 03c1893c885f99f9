"""The one error that users see."""


class KonstructError(Exception):
    """Something could not be done. The message is written for the user."""
