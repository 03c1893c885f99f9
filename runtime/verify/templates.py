"""An expression's template as a tree, in which `_k1` is its first operand."""

from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from ..extraction import templates
from .structure import Expression


def parsed(expression: Expression) -> exp.Expr:
    """The tree is shared, and must not be changed."""
    return _parsed(expression.template, expression.scope.dialect)


@lru_cache(maxsize=2**16)
def _parsed(template: str, dialect: str) -> exp.Expr:
    try:
        # In brackets, T-SQL does not take `a = b` for an alias.
        tree: exp.Expr = sqlglot.parse_one(f"SELECT ({template})", dialect=dialect).expressions[0]
    except SqlglotError:
        return exp.Anonymous(this="unparsed")
    return tree


def operand(node: exp.Expr) -> int:
    """Return the number of the operand that `node` stands for, or 0."""
    return templates.operand_number(node.name) if isinstance(node, exp.Column) else 0


def is_element(node: exp.Expr) -> bool:
    return isinstance(node, exp.Anonymous) and node.name.lower() == templates.ELEMENT


def is_branches(node: exp.Expr) -> bool:
    return isinstance(node, exp.Anonymous) and node.name.lower() == templates.BRANCHES


def listed_keys(node: exp.Expr) -> list[str]:
    """Return the keys of PostgreSQL's `value #> '{a,b}'`."""
    path = node.expression.this if isinstance(node.expression, exp.Cast) else node.expression
    keys = [item.name for item in path.expressions] or path.name.strip("{}").split(",")
    return [key.strip(' "') for key in keys]


def json_path(node: exp.Expr) -> list[str] | None:
    """Return the keys that a JSON extraction follows, with "" for an element of an array."""
    if isinstance(node, exp.JSONBExtract | exp.JSONBExtractScalar):
        return ["" if key.isdigit() else key for key in listed_keys(node)]
    if not isinstance(node, exp.JSONExtract | exp.JSONExtractScalar):
        return None
    steps = node.expression.expressions if isinstance(node.expression, exp.JSONPath) else []
    return [
        step.name if isinstance(step, exp.JSONPathKey) else ""
        for step in steps
        if not isinstance(step, exp.JSONPathRoot)
    ]
