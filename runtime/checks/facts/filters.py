"""Which clauses and totals apply the filters that terms require, compared in terms of sources."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial

from sqlglot import exp

from ...datalog.language.syntax import Row
from ...explain.composer import Composer
from ...explain.pieces import Expression, Pieces
from ...explain.trees import filled, text
from ...extraction import templates, with_room
from ...formula import leaf_of
from ...store import Store
from ...terms.filters import Required, required_filters
from ...terms.implication import implies

_TESTS = ("WHERE", "PREWHERE", "HAVING", "QUALIFY", "JOIN ON", "LEFT JOIN ON", "SEMI JOIN ON")
_HANDED = "handed"
_UPSTREAM = """
    WITH RECURSIVE above(relation) AS (
        SELECT relation FROM "column" WHERE id IN ?
        UNION SELECT upstream FROM above JOIN feeds USING (relation))
    FROM above"""


def facts(store: Store, inputs: Mapping[str, Sequence[Row]]) -> dict[str, list[Row]]:
    return with_room(lambda: _facts(store))


def _facts(store: Store) -> dict[str, list[Row]]:
    bound = store.values('SELECT "column" FROM term_column SEMI JOIN term_filter USING (term)')
    if not bound:
        return {}
    needs = required_filters(store, Pieces(store, bound, deep=[]).dialect_of)
    relations = store.values(_UPSTREAM, bound)
    deep = store.values("SELECT DISTINCT source FROM influence WHERE relation IN ?", relations)
    deep += [*bound, *(c for need in needs for meant in need.meanings.values() for c in meant)]
    pieces = Pieces(store, [*relations, *deep], deep=deep)
    value_of = cache(lambda column: Composer(pieces, column, [column], deep=True).formula())
    tests = [test for relation in relations for test in _tests(pieces, relation)]

    found: defaultdict[str, list[Row]] = defaultdict(list)
    for need in needs:
        id = f"{need.term} {need.column} {need.sql}"
        found["need"].append((id, need.term, need.column, need.sql))
        if doubts := _doubts(
            store, need, {c: value_of(c) for m in need.meanings.values() for c in m}
        ):
            found["unclear"] += [(id, doubt) for doubt in doubts]
            continue
        wanted = need.filled(lambda column: exp.Paren(this=value_of(column).copy()))
        sources = {leaf.relation for node in wanted.walk() if (leaf := leaf_of(node))}
        found["concerns"] += [(id, r) for name in sources for r in store.names.relations(name)]
        for test in (test for test in tests if implies(test.whole, wanted)):
            part = test.expression.id
            for at, operands in enumerate(test.sufficient(wanted)):
                found["enforces"].append((id, part, f"{id} {part} {at}"))
                found["tested_operand"] += [(f"{id} {part} {at}", each) for each in operands]
    for each in (each for each in pieces.expressions.values() if each.keyword == "WHERE"):
        found["required_match"] += [(each.id, *match) for match in _matched(pieces, each)]
    return dict(found)


def _doubts(store: Store, need: Required, values: Mapping[str, exp.Expr]) -> list[str]:
    doubts = []
    for name, meanings in need.meanings.items():
        if not meanings and "." not in name:
            doubts.append(f"no relation that {store.short(need.column)} comes from has {name}")
        elif not meanings:
            doubts.append(f"{name} is not a known column")
        elif len({values[column] for column in meanings}) > 1:
            doubts.append(f"{name} could be {' or '.join(map(store.short, meanings))}: write which")
    return doubts


class _Test:
    """A clause, or the condition of a value. `compose` puts a template in terms of sources."""

    def __init__(
        self, expression: Expression, tree: exp.Expr, compose: Callable[[exp.Expr], exp.Expr]
    ) -> None:
        self.expression, self._tree, self._compose = expression, tree, compose

    @cached_property
    def whole(self) -> exp.Expr:
        return self._compose(self._tree)

    def sufficient(self, wanted: exp.Expr) -> list[set[int]]:
        """Return sets of operands that each imply `wanted`, whatever the others are."""
        operands = self.expression.operands
        if alone := [{each} for each in operands if implies(self._of({each}), wanted)]:
            return alone
        entries = defaultdict(set)
        for each, reads in operands.items():
            entries[tuple(read.entry for read in reads)].add(each)
        sets = [own for own in entries.values() if implies(self._of(own), wanted)]
        sets = sets or [set(operands)]
        for own in sets:
            for each in sorted(own):
                own -= {each} if implies(self._of(own - {each}), wanted) else set()
        return sets

    def _of(self, operands: Collection[int]) -> exp.Expr:
        def masked(node: exp.Expr) -> exp.Expr:
            number = templates.operand_number(node.name) if isinstance(node, exp.Column) else None
            return exp.func(f"unknown{number}") if number and number not in operands else node

        return self._compose(self._tree.transform(masked))


def _tests(pieces: Pieces, relation: str) -> Iterator[_Test]:
    """Yield each clause and conditional value of a relation's query."""
    ways = {scope: way for scope, way, _ in Composer(pieces, relation, [], deep=True).ways()}

    def composed(each: Expression, tree: exp.Expr) -> exp.Expr:
        # The composer fills a template, so it is handed the test as one.
        sql = text(tree, pieces.dialect(each))
        pieces.expressions[_HANDED] = replace(each, id=_HANDED, template=sql)
        found = Composer(pieces, relation, [_HANDED], deep=True).tree(_HANDED, ways[each.scope])
        del pieces.expressions[_HANDED]
        return found

    for each in [each for each in pieces.expressions.values() if each.scope in ways]:
        if each.keyword in _TESTS:
            yield _Test(each, _template(pieces, each), partial(composed, each))
        elif not each.keyword and (guard := _guard(_template(pieces, each))):
            yield _Test(each, guard, partial(composed, each))


def _template(pieces: Pieces, expression: Expression) -> exp.Expr:
    def operand(number: int) -> list[exp.Expr]:
        return [exp.column(templates.placeholder(number))]

    return filled(
        expression.template or templates.placeholder(1), pieces.dialect(expression), operand
    )


def _guard(node: exp.Expr) -> exp.Expr | None:
    """Return the test without which `node` takes in no value, as in `SUM(CASE WHEN … END)`."""
    if isinstance(node, exp.Filter):
        where: exp.Expr = node.expression
        return where.args.get("this")
    if isinstance(node, exp.CountIf):
        return node.args.get("this")
    if isinstance(node, exp.Case) and not node.this and len(node.args["ifs"]) == 1:
        branch: exp.Expr = node.args["ifs"][0]
        return branch.args.get("this") if _is_nothing(node.args.get("default")) else None
    if isinstance(node, exp.If):
        return node.args.get("this") if _is_nothing(node.args.get("false")) else None
    varying = [part for part in node.iter_expressions() if part.find(exp.Column, exp.AggFunc)]
    return _guard(varying[0]) if len(varying) == 1 else None


def _is_nothing(node: exp.Expr | None) -> bool:
    if node is None or isinstance(node, exp.Null):
        return True
    # A 0 adds nothing to a sum, but it is counted and averaged.
    total = node.find_ancestor(exp.AggFunc)
    return node.is_number and node.to_py() == 0 and isinstance(total, exp.Sum | None)


def _matched(pieces: Pieces, clause: Expression) -> Iterator[tuple[str, int]]:
    """Yield the subqueries of `x IN (…)` and `EXISTS (…)` that the whole clause depends on.

    Each comes with the operand that `x` is, or 0.
    """
    tree = _template(pieces, clause)
    for test in tree.flatten() if isinstance(tree, exp.And) else [tree]:
        if isinstance(test, exp.In | exp.Exists) and len(test.expressions) < 2:
            is_plain = isinstance(test, exp.In) and isinstance(test.this, exp.Column)
            sought = (is_plain and templates.operand_number(test.this.name)) or 0
            for node in test.find_all(exp.Column):
                operands = clause.operands.get(templates.operand_number(node.name) or 0, ())
                yield from ((each.entry, sought) for each in operands if each.kind == "subquery")
