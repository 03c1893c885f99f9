"""Wordings that the commands and the reports share."""

MAX_CHARACTERS = 600


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def brief(text: str, everything: bool = False, limit: int = MAX_CHARACTERS) -> str:
    """Cut a formula or a condition that would fill the screen."""
    if everything or len(text) <= limit:
        return text
    kept = text[: limit * 5 // 6].rsplit(" ", 1)[0]
    return f"{kept} ... ({len(text) - len(kept):,} more characters; --all prints them)"
