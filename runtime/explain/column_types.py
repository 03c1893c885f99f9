"""A column's type: as stated, or else inferred from its formula, each part in its own dialect."""

from sqlglot import exp
from sqlglot.errors import SqlglotError

from ..formula import branches_of
from .pieces import Operand, Pieces
from .trees import filled, text


class Types:
    def __init__(self, pieces: Pieces) -> None:
        self.pieces = pieces
        self._known: dict[str, exp.DataType | None] = {}

    def name(self, column: str) -> str | None:
        if stated := self.pieces.types.get(column):
            return stated.upper() if stated.replace(" ", "").isalnum() else stated
        dialect = self.pieces.dialect_of(column)
        found = self._of(column, dialect)
        return text(found, dialect) if found else None

    def _of(self, node: str, dialect: str) -> exp.DataType | None:
        if node not in self._known:
            self._known[node] = None  # It may read itself.
            try:
                found = self._infer(node, dialect)
            except SqlglotError:
                found = None
            self._known[node] = None if found is None or found.is_type("unknown") else found
        return self._known[node]

    def _infer(self, node: str, dialect: str) -> exp.DataType | None:
        pieces = self.pieces
        if stated := pieces.types.get(node):
            return exp.DataType.build(stated, dialect=dialect)
        if node not in pieces.expressions:
            return _common([self._of(read, dialect) for read in pieces.reads(node)], dialect)
        expression = pieces.expressions[node]
        dialect = pieces.dialect(expression)

        def types(operands: list[Operand]) -> list[exp.DataType | None]:
            return [
                self._of(o.read, dialect) for o in operands if o.kind in ("column", "projection")
            ]

        if not expression.template:
            return _common(
                [t for found in expression.operands.values() for t in types(found)], dialect
            )
        given = {n: types(found) for n, found in expression.operands.items()}
        tree = filled(expression.template, dialect, lambda n: [_null((given.get(n) or [None])[0])])
        if found := branches_of(tree):
            tree = exp.Coalesce(this=found[1][0], expressions=found[1][1:])
        if any(None in found for found in given.values()) and not _ignores_operands(tree):
            return None
        return _annotated(tree, dialect)


def _ignores_operands(tree: exp.Expr) -> bool:
    """Say whether the type is sure even though an operand's is not known."""
    tree = tree.this if isinstance(tree, exp.Window | exp.Filter) else tree
    return isinstance(
        tree, exp.Cast | exp.Count | exp.RowNumber | exp.Predicate | exp.Connector | exp.Not
    )


def _null(kind: exp.DataType | None) -> exp.Expr:
    return exp.Cast(this=exp.null(), to=kind.copy()) if kind else exp.column("unknown")


def _common(kinds: list[exp.DataType | None], dialect: str) -> exp.DataType | None:
    known = [kind for kind in kinds if kind and not kind.is_type("null")]
    if not known or None in kinds:
        return None
    if len(set(known)) == 1:
        return known[0]
    first, *rest = map(_null, known)
    return _annotated(exp.Coalesce(this=first, expressions=rest), dialect)


def _annotated(tree: exp.Expr, dialect: str) -> exp.DataType | None:
    from sqlglot.optimizer.annotate_types import annotate_types

    return annotate_types(tree, dialect=dialect).type
