"""Simpler versions of a statement that did not parse, with the same lineage."""

from collections.abc import Iterator

from .tokens import Tokens


def repairs(tokens: Tokens, dialect: str) -> Iterator[Tokens]:
    yield from ()
