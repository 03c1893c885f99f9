"""The vocabulary that composed formulas add to sqlglot's trees."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from sqlglot import exp

_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True)
class Leaf:
    """A column that a formula reads, and which reading of its relation it comes from."""

    relation: str
    column: str
    reading: int = 0
    """0 when no number is shown."""
    through: tuple[tuple[str, int], ...] = ()
    """The models it is read through, innermost first, each with its reading number or 0."""
    field: str = ""
    """A dotted path into a struct."""
    type: str = ""
    """The SQL type, when it is known."""

    @property
    def qualifier(self) -> str:
        """The relation with its reading, as in `orders#1#(base#2)`."""
        models = (f"#({_numbered(model, reading)})" for model, reading in self.through)
        return _numbered(self.relation, self.reading) + "".join(models)

    def node(self) -> exp.Column:
        """The column as it prints in a formula. `leaf_of` gives this leaf back."""
        name: exp.Expr = exp.Star() if self.column == "*" else _identifier(self.column)
        for step in self.field.split(".") if self.field else ():
            name = exp.Dot(this=name, expression=_identifier(step))
        path = [self.qualifier] if self.reading or self.through else self.relation.rsplit(".", 2)
        places = zip(("table", "db", "catalog"), reversed(path), strict=False)
        column = exp.Column(this=name, **{key: _identifier(part) for key, part in places if part})
        column.meta["leaf"] = self
        return column

    def __deepcopy__(self, memo: object) -> Leaf:
        # sqlglot deep-copies `meta` with every copy of a tree.
        return self


@dataclass(frozen=True)
class Condition:
    """A clause that decides a relation's rows.

    What `parts` holds depends on `keyword`:

    - WHERE, HAVING, QUALIFY, each JOIN ON and the like: one predicate. CROSS JOIN: nothing.
    - GROUP BY: the keys. DISTINCT and UNION: the columns whose duplicates are removed.
    - DISTINCT ON: the keys, then `exp.Ordered` nodes.
    - LIMIT: an `exp.Limit`, an `exp.Offset` or both, then `exp.Ordered` nodes.
    - INTERSECT and EXCEPT, with or without ALL: the left and right columns, as two `exp.Tuple`.
    - UNNEST: the arrays. SAMPLE: an `exp.Var` with the clause's text.
    """

    keyword: str
    notes: tuple[str, ...] = ()
    """Where it applies, when that is not the relation's final rows: "before a window"."""
    parts: tuple[exp.Expr, ...] = ()


def leaf_of(node: exp.Expr) -> Leaf | None:
    """The leaf that `node` stands for. A column without one is a variable or an unbound name."""
    leaf = node.meta_get("leaf") if isinstance(node, exp.Column) else None
    return leaf if isinstance(leaf, Leaf) else None


def branches(kind: str, nodes: Iterable[exp.Expr]) -> exp.Expr:
    """A column of a "UNION" or an "INTERSECT". Several writing statements are a UNION."""
    node = exp.Anonymous(this=kind.upper(), expressions=list(nodes))
    node.meta["branches"] = True
    return node


def branches_of(node: exp.Expr) -> tuple[str, list[exp.Expr]] | None:
    """The kind and nodes that `branches` was given, or None for any other node."""
    if isinstance(node, exp.Anonymous) and node.meta_get("branches"):
        return node.name, node.expressions
    return None


def unnested(array: exp.Expr) -> exp.Expr:
    """An element of `array`."""
    node = exp.Anonymous(this="UNNEST", expressions=[array])
    node.meta["unnested"] = True
    return node


def unnested_of(node: exp.Expr) -> exp.Expr | None:
    """The array that `unnested` was given, or None for any other node."""
    if isinstance(node, exp.Anonymous) and node.meta_get("unnested"):
        array: exp.Expr = node.expressions[0]
        return array
    return None


def _numbered(relation: str, reading: int) -> str:
    return f"{relation}#{reading}" if reading else relation


def _identifier(name: str) -> exp.Identifier:
    return exp.Identifier(this=name, quoted=not _PLAIN_NAME.fullmatch(name))
