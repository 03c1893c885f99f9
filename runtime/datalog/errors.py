"""What can go wrong with a Datalog program, and where."""

from collections.abc import Iterable

from ..errors import KonstructError
from .language.syntax import Place

SOUFFLE_INSTALL = "https://souffle-lang.github.io/install"
_SHOWN_WIDTH = 100


class DatalogError(KonstructError):
    """A program is wrong or could not run. With a place, the message shows it under a caret."""

    def __init__(self, cause: str, place: Place | None = None) -> None:
        super().__init__(pointed_at(cause, place) if place else cause)
        self.cause = cause
        self.place = place


class NeedsSouffle(DatalogError):
    """The program goes beyond what the embedded engine evaluates exactly."""

    def __init__(self, feature: str, place: Place | None = None) -> None:
        super().__init__(
            f"Soufflé is needed for {feature}: put it on PATH ({SOUFFLE_INSTALL}) "
            "and use --engine souffle",
            place,
        )


class SouffleFailed(DatalogError):
    """Soufflé ended with an error."""


class LimitExceeded(DatalogError):
    """A program ran out of its time or memory."""


def pointed_at(message: str, place: Place) -> str:
    """`message`, then the line of source with carets under `place`."""
    line, start = place.text.replace("\t", " "), place.column - 1
    if start > _SHOWN_WIDTH:
        line, start = "…" + line[start - _SHOWN_WIDTH // 2 :], _SHOWN_WIDTH // 2 + 1
    if len(line) > start + _SHOWN_WIDTH:
        line = line[: start + _SHOWN_WIDTH] + "…"
    carets = "^" * max(1, min(place.width, len(line) - start))
    return f"{place.file}:{place.line}:{place.column}: {message}\n  {line}\n  {' ' * start}{carets}"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of `known`, or nothing."""
    from difflib import get_close_matches

    by_folded = {each.lower(): each for each in known}
    nearest = [f"`{by_folded[each]}`" for each in get_close_matches(name.lower(), by_folded)]
    return f" Did you mean {' or '.join(nearest)}?" if nearest else ""
