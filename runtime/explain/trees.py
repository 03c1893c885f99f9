"""Turns templates into syntax trees, fills them, and prints them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from ..extraction import printing, structs, templates
from ..formula import branches, leaf_of, unnested

_OPERATIONS = (exp.Binary, exp.Not, exp.Neg, exp.BitwiseNot, exp.Predicate, exp.AtTimeZone)
_TAKE_OPERANDS = (*_OPERATIONS, exp.Interval)
_SELF_CONTAINED = (exp.Dot, exp.SubqueryPredicate)


# Looking a dialect up by name costs as much as printing a short formula.
_dialect: Callable[[str], Any] = cache(sqlglot.Dialect.get_or_raise)


@lru_cache(maxsize=4096)
def _parsed(template: str, dialect: str, is_query: bool) -> exp.Expr:
    try:
        # In brackets, T-SQL does not take `a = b` for an alias.
        query = sqlglot.parse_one(template if is_query else f"SELECT ({template})", dialect=dialect)
        _restore_owners(query)
        if is_query:
            return query
        tree: exp.Expr = query.expressions[0]
        return tree.this.pop() if isinstance(tree, exp.Paren) else tree.pop()
    except SqlglotError:
        # The text is kept, with its operands beside it.
        numbers = dict.fromkeys(templates.PLACEHOLDER.findall(template))
        operands = [exp.column(templates.placeholder(number)) for number in numbers]
        call = exp.Anonymous(this="SQL", expressions=[exp.Literal.string(template), *operands])
        return exp.Select(expressions=[call]) if is_query else call


def _restore_owners(tree: exp.Expr) -> None:
    """The parser takes the operand in `_k1.field` for a table, and in `_k1.f()` for a schema."""
    for node in list(tree.find_all(exp.Dot, exp.Column)):
        if isinstance(node, exp.Column):
            owner, *path = node.parts
            if path and templates.operand_number(owner.name):
                node.replace(exp.Dot.build([exp.column(owner.name), *path]))
        elif isinstance(node.this, exp.Identifier) and templates.operand_number(node.this.name):
            node.set("this", exp.column(node.this.name))


def filled(
    template: str,
    dialect: str,
    operand: Callable[[int], Sequence[exp.Expr]],
    is_query: bool = False,
) -> exp.Expr:
    """Return `template` with each placeholder replaced. A star's stands for several nodes."""
    holder = exp.Alias(this=printing.copied(_parsed(template, dialect, is_query)))
    nodes = list(holder.find_all(exp.Column, exp.Anonymous, exp.Dot, bfs=False))
    for node in nodes:
        if isinstance(node, exp.Column) and (number := templates.operand_number(node.name)):
            _substitute(node, operand(number), dialect)
    for node in reversed(nodes):
        if isinstance(node, exp.Dot):
            _take_field(node)
        elif isinstance(node, exp.Anonymous) and node.name.lower() == templates.BRANCHES:
            node.replace(either("UNION", node.expressions))
        elif isinstance(node, exp.Anonymous) and node.name.lower() == templates.ELEMENT:
            node.replace(unnested(node.expressions[0]))
    tree: exp.Expr = holder.this.pop()
    tree.meta.setdefault("dialect", dialect)
    return tree


def _substitute(place: exp.Expr, nodes: Sequence[exp.Expr], dialect: str) -> None:
    parent = place.parent
    if nodes and isinstance(nodes[0], exp.Select) and isinstance(parent, exp.Select):
        parent.replace(nodes[0])
    elif len(nodes) != 1:
        place.replace(
            list(nodes) if place.index is not None else exp.Tuple(expressions=list(nodes))
        )
    else:
        place.replace(
            exp.Paren(this=nodes[0]) if _needs_brackets(place, nodes[0], dialect) else nodes[0]
        )


def _needs_brackets(place: exp.Expr, node: exp.Expr, dialect: str) -> bool:
    parent = place.parent
    is_operand = isinstance(parent, _TAKE_OPERANDS) and not isinstance(
        parent, exp.PropertyEQ | exp.Kwarg
    )
    if isinstance(parent, exp.In | exp.Bracket):
        is_operand = place.arg_key == "this"
    if not is_operand or isinstance(node, _SELF_CONTAINED):
        return False
    if isinstance(node, _OPERATIONS):
        return True
    # A function of another dialect may be an operator in this one.
    is_foreign = isinstance(node, exp.Func) and node.meta_get("dialect") != dialect
    return is_foreign and bool(re.search(r"\|\||[-+*/%]", _outside_brackets(text(node, dialect))))


def _outside_brackets(sql: str) -> str:
    while (shorter := re.sub(r"'[^']*'|\([^()']*\)", "", sql)) != sql:
        sql = shorter
    return sql


def _take_field(dot: exp.Dot) -> None:
    """Write `STRUCT(a AS x).x` as `a`, and a field of a column as a leaf."""
    if not isinstance(dot.expression, exp.Identifier):
        return
    owner, name = dot.this, dot.expression.name.lower()
    while isinstance(owner, exp.Paren):
        owner = owner.this
    if leaf := leaf_of(owner):
        path = f"{leaf.field}.{name}" if leaf.field else name
        dot.replace(replace(leaf, field=path, type="").node())
    elif isinstance(owner, exp.Struct):
        for entry in owner.expressions:
            if isinstance(entry, exp.PropertyEQ) and entry.name.lower() == name:
                _substitute(dot, [entry.expression], entry.expression.meta_get("dialect") or "")
    elif isinstance(owner, exp.Cast) and name in (names := structs.cast_names(owner.this)):
        at = names.index(name)
        field = type(owner)(this=owner.this.expressions[at], to=owner.to.expressions[at].kind)
        dot.replace(field)


def either(kind: str, nodes: Sequence[exp.Expr]) -> exp.Expr:
    """Return the value of a column that has several branches, each different one listed once."""
    distinct = list(dict.fromkeys(nodes))
    return distinct[0] if len(distinct) == 1 else branches(kind, distinct)


def text(node: exp.Expr, dialect: str) -> str:
    # A printer numbers the aliases that it adds, so each text has its own.
    return printing.printed(node, printing.printer(_dialect(dialect)))
