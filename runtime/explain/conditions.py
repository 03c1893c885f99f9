"""The conditions that bear on a column or relation, in terms of its query's inputs."""

from dataclasses import dataclass, field

from sqlglot import exp

from .. import formula
from ..extraction import templates
from .composer import MAX_READINGS, Composer, Way
from .pieces import Expression
from .trees import text

_AS_WRITTEN = ("CROSS JOIN", "SAMPLE")
_COMPARED = ("INTERSECT", "EXCEPT", "INTERSECT ALL", "EXCEPT ALL")


@dataclass(frozen=True)
class Shown:
    label: str
    sql: str
    condition: formula.Condition
    # The results of the statements that have it.
    roots: set[str] = field(default_factory=set, compare=False)


def conditions(composer: Composer) -> list[Shown]:
    pieces, subject = composer.pieces, composer.subject
    found: dict[tuple[str, str], Shown] = {}
    for scope, way, is_listed in composer.ways():
        for clause in pieces.scopes[scope].clauses:
            if label := pieces.labels[subject].get((clause.id, way.setting)):
                keyword = clause.keyword
                parts = _parts(composer, clause, way)
                sql = _sql(clause, parts, pieces.dialect_of(subject))
                if not is_listed:
                    sql += f"  -- and so on: only {MAX_READINGS + 1} readings are listed"
                notes = label.removeprefix(keyword).strip(" ()").split(", ")
                condition = formula.Condition(keyword, tuple(filter(None, notes)), tuple(parts))
                shown = found.setdefault((label, sql), Shown(label, sql, condition))
                shown.roots.add(pieces.entries[way.entries[0]].scope if way.entries else scope)
    return [found[key] for key in sorted(found)]


def _parts(composer: Composer, clause: Expression, way: Way) -> list[exp.Expr]:
    if clause.keyword in _AS_WRITTEN:
        return [exp.var(clause.sql)] if clause.keyword == "SAMPLE" else []
    tree = composer.tree(clause.id, way)
    if clause.keyword in _COMPARED:
        sides = tree.expressions
        return [
            s if isinstance(s, exp.Tuple) else exp.Tuple(expressions=[s.unnest()]) for s in sides
        ]
    if not isinstance(tree, exp.Select):
        return (
            list(tree.expressions)
            if clause.keyword == "UNNEST" and isinstance(tree, exp.Tuple)
            else [tree]
        )
    order = tree.args.get("order")
    ordered = list(order.expressions) if order else []
    placed = len(set(templates.PLACEHOLDER.findall(clause.template)))
    if ordered and (everything := composer.extra_operands(clause, way, placed + 1)):
        ordered = [exp.Ordered(**{**ordered[0].args, "this": key}) for key in everything]
    if clause.keyword == "LIMIT":
        return [*filter(None, [_limit(tree.args.get("limit")), tree.args.get("offset")]), *ordered]
    if group := tree.args.get("group"):
        return list(group.iter_expressions())
    return [*tree.expressions, *ordered]


def _limit(node: exp.Expr | None) -> exp.Expr | None:
    if not isinstance(node, exp.Fetch):
        return node
    count = node.args.get("count") or exp.Literal.number(1)
    options = node.args.get("limit_options")
    is_plain = not (options and (options.args.get("percent") or options.args.get("with_ties")))
    return exp.Limit(expression=count, limit_options=None if is_plain else options)


def _sql(clause: Expression, parts: list[exp.Expr], dialect: str) -> str:
    if clause.keyword in _AS_WRITTEN:
        return clause.sql
    keys = [text(part, dialect) for part in parts if not isinstance(part, exp.Ordered)]
    ordered = ", ".join(text(part, dialect) for part in parts if isinstance(part, exp.Ordered))
    if clause.keyword in _COMPARED:
        return f" {clause.keyword} ".join(keys)
    listed = " ".join(keys).removeprefix("LIMIT ") if clause.keyword == "LIMIT" else ", ".join(keys)
    return f"{listed} ORDER BY {ordered}" if ordered else listed
