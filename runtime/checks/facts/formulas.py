"""A column's formulas and the one that is claimed for it, in forms that can be compared."""

from collections.abc import Mapping, Sequence
from hashlib import sha256

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from ...answers.explanation import explain
from ...datalog.language.syntax import Row
from ...errors import KonstructError
from ...explain.pieces import Pieces
from ...extraction import with_room
from ...results import Part
from ...store import Store

# Not `+`, which also joins text.
_UNORDERED = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.Mul, exp.And, exp.Or)
_MIRRORS: dict[type, type] = {exp.GT: exp.LT, exp.GTE: exp.LTE}


def facts(store: Store, inputs: Mapping[str, Sequence[Row]]) -> dict[str, list[Row]]:
    column, claim = str(inputs["claimed"][0][0]), str(inputs["claimed_text"][0][0])
    dialect = Pieces(store, [column], deep=[]).dialect_of(column)
    explanation = with_room(lambda: explain(store, column, english=False))
    own = next((step for step in explanation.steps if step.column == column), None)
    formulas = [
        _Formula(explanation.formula, own.parts if own else [], dialect),
        _Formula(explanation.composed, explanation.parts, dialect),
    ]
    if (claimed := _parsed(claim.removeprefix("="), dialect)) is None:
        raise KonstructError(f"`is` cannot be read as an SQL expression: {claim}")
    place = (own.file, own.line) if own else ("", 0)
    return {
        "calculated": [(column, explanation.formula, *place)],
        "calculated_form": [(each.own_form(),) for each in formulas],
        "claimed_form": [(each.form(claimed, is_claim=True),) for each in formulas],
    }


class _Formula:
    def __init__(self, sql: str, parts: Sequence[Part], dialect: str) -> None:
        self._tree = _parsed(sql, dialect) or exp.Literal.string(sql)
        trees = {
            p.name: _parsed(p.formula, dialect) or exp.Literal.string(p.formula) for p in parts
        }
        named = {name: _parsed(name, dialect) for name in trees}
        self._parts = {_name(node): trees[name] for name, node in named.items() if node}
        self._forms: dict[str, str] = {}
        self._leaves = {
            _name(column)
            for tree in (self._tree, *trees.values())
            for column in tree.find_all(exp.Column)
        } - self._parts.keys()

    def own_form(self) -> str:
        return with_room(lambda: self.form(self._tree, is_claim=False))

    def form(self, node: exp.Expr, is_claim: bool) -> str:
        """A claim must spell shared parts out, or a change inside one would go unseen."""
        if isinstance(node, exp.Paren):
            return self.form(node.this, is_claim)
        if isinstance(node, exp.Column):
            return self._column(_name(node), is_claim)
        if isinstance(node, exp.Binary) and isinstance(node, (*_MIRRORS, *_UNORDERED)):
            right, left = (self.form(side, is_claim) for side in (node.this, node.expression))
            if isinstance(node, _UNORDERED):
                left, right = sorted([left, right])
            kind = _MIRRORS.get(type(node), type(node))
            return _digest(kind, [("expression", right), ("this", left)])
        arguments = [
            (key, self.form(each, is_claim) if isinstance(each, exp.Expr) else _word(node, each))
            for key, value in sorted(node.args.items())
            for each in (value if isinstance(value, list) else [value])
            if each not in (None, False) and key != "quoted"
        ]
        return _digest(type(node), arguments)

    def _column(self, name: str, is_claim: bool) -> str:
        if is_claim:
            fitting = [leaf for leaf in self._leaves if f".{leaf}".endswith(f".{name}")]
            return fitting[0] if len(fitting) == 1 else name
        if name in self._parts and name not in self._forms:
            self._forms[name] = self.form(self._parts[name], is_claim)
        return self._forms.get(name, name)


def _parsed(sql: str, dialect: str) -> exp.Expr | None:
    try:
        (query,) = sqlglot.parse(f"SELECT ({sql}\n)", dialect=dialect)
    except (SqlglotError, ValueError, RecursionError):
        return None
    return query.expressions[0] if query and len(query.expressions) == 1 else None


def _name(column: exp.Expr) -> str:
    parts = column.parts if isinstance(column, exp.Column) else [column]
    return ".".join(part.name.lower() for part in parts)


def _digest(kind: type, arguments: list[tuple[str, str]]) -> str:
    """Short, because a part may be used many times over."""
    return sha256(repr((kind.__name__, arguments)).encode()).hexdigest()


def _word(node: exp.Expr, value: object) -> str:
    return str(value) if isinstance(node, exp.Literal) else str(value).lower()
