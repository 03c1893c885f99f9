"""Words SQL text, as the composed formula of a column `t.x` would be worded."""

import sqlglot
from konstruct.english import word
from konstruct.formula import Leaf
from sqlglot import exp

CAVEAT = "; where a value it tests has none, it can then have no value rather than be true or false"


def bound(tree, types=None):
    """`tree` with each column replaced by a leaf, of the relation `t` unless it names another."""

    def bind(node):
        if not isinstance(node, exp.Column):
            return node
        return Leaf(node.table or "t", node.name, type=(types or {}).get(node.name, "")).node()

    return tree.transform(bind)


def formula(sql, dialect="duckdb", types=None):
    return bound(sqlglot.parse_one(f"SELECT {sql}", read=dialect).expressions[0], types)


def wording(sql, dialect="duckdb", types=None):
    return word("t.x", formula(sql, dialect, types), dialect, [])


def said(sql, dialect="duckdb", types=None):
    """The sentence between "t.x is " and its end, without the caveat that a test gets."""
    sentence = wording(sql, dialect, types).sentence
    return sentence.removeprefix("t.x is ").removesuffix(".").removesuffix(CAVEAT)
