"""Words formulas and conditions in plain English, by a fixed grammar."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from ..formula import Condition, Leaf
from .conditions import condition
from .layout import DEFINITION
from .names import ColumnsOf
from .phrases import Operand, Piece, Shape
from .speaker import Speaker
from .values import can_be_missing, is_null

__all__ = ["Wording", "word"]

_UNKNOWN = (
    "; where a value it tests has none, it can then have no value rather than be true or false"
)


@dataclass(frozen=True)
class Wording:
    """A formula and its conditions in plain English."""

    sentence: str
    parts: list[str]
    """A sentence for each shared part that the formula names."""
    conditions: list[tuple[str, list[str]]]
    """By relation, nearest first."""
    names: dict[str, str]
    """The column behind each name in square brackets."""
    verbatim: list[str]
    """All that is quoted as SQL."""
    required: list[str]
    """A sentence for each filter that a term requires."""


def word(
    subject: str,
    formula: exp.Expr,
    dialect: str,
    conditions: Sequence[tuple[str, Sequence[Condition]]],
    parts: Sequence[tuple[Leaf, exp.Expr]] = (),
    columns_of: ColumnsOf = lambda relation: (),
    required: Sequence[tuple[str, exp.Expr]] = (),
    definitions: Mapping[str, Sequence[tuple[Leaf, exp.Expr]]] = {},
) -> Wording:
    """Word `subject = formula`, the shared `parts` that it names, and each relation's conditions.

    `dialect` holds for every node that has no `meta["dialect"]` on or above it. `columns_of`
    lists a relation's columns, so that none is named in words that would fit another.
    `required` has filters, each with the name of the term that requires it. `definitions` has, by
    relation, the parts that its conditions name.
    """
    named = [*parts, *(part for listed in definitions.values() for part in listed)]
    clauses = [clause for _, listed in conditions for clause in listed]
    trees = [formula, *(tree for _, tree in named), *(t for c in clauses for t in c.parts)]
    trees += (tree for _, tree in required)
    speaker = Speaker(trees, dialect, (leaf for leaf, _ in named), columns_of)
    outer_joined = any({"LEFT", "RIGHT", "FULL"} & set(c.keyword.split()) for c in clauses)
    sentence = _sentence(speaker, subject, formula, outer_joined)
    part_sentences = [_sentence(speaker, leaf, tree, outer_joined) for leaf, tree in parts]
    worded = []
    for relation, listed in conditions:
        lines = [speaker.say(condition(clause)) for clause in listed]
        for leaf, tree in definitions.get(relation, ()):
            lines.append(DEFINITION + _sentence(speaker, leaf, tree, outer_joined)[:-1])
        worded.append((relation, lines))
    requirements = [
        speaker.say([f"{term} must count only rows where ", Operand(tree, Shape.TESTS)])
        for term, tree in required
    ]
    return Wording(
        required=requirements,
        sentence=sentence,
        parts=part_sentences,
        conditions=worded,
        names=speaker.names.used(),
        verbatim=list(speaker.verbatim),
    )


def _sentence(speaker: Speaker, subject: Piece, formula: exp.Expr, outer_joined: bool) -> str:
    if is_null(formula):
        return speaker.say([subject, " has no value."])
    phrase = speaker.phrase(formula)
    if phrase.shape not in Shape.TESTS:
        return speaker.say([subject, " is ", *phrase.pieces, "."])
    caveat = _UNKNOWN if can_be_missing(formula, outer_joined) else ""
    return speaker.say([subject, " is whether ", *phrase.pieces, caveat, "."])
