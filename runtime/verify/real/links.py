"""Which rows are worth sampling: those that join, and those that pass a filter."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sqlglot import exp

from ..structure import Expression, Statement
from ..templates import operand, parsed


class Links:
    def __init__(self, statement: Statement) -> None:
        # For a column, those that it is set equal to, and the constants.
        self.partners: dict[str, set[str]] = defaultdict(set)
        self.constants: dict[str, set[str]] = defaultdict(set)
        for clause in statement.expressions:
            is_test = clause.keyword.endswith(("WHERE", "JOIN ON"))
            for test in parsed(clause).find_all(exp.EQ, exp.In) if is_test else ():
                others = [test.args.get(key) for key in ("expression", "query")] + test.expressions
                for other in filter(None, others):
                    self._link(clause, test.this, other)
                    self._link(clause, other, test.this)

    def _link(self, clause: Expression, one: exp.Expr, other: exp.Expr) -> None:
        for column in _columns(clause, one):
            self.partners[column].update(_columns(clause, other))
            if isinstance(other, exp.Literal):
                self.constants[column].add(other.name)

    def in_order(self, relations: Sequence[str], first: str = "") -> Iterator[str]:
        """Yield `first` or the most filtered relation, and each later one after some it joins."""
        left, done = list(relations), set[str]()

        def rank(relation: str) -> tuple[bool, bool, int]:
            own = [column for column in self.partners if _owner(column) == relation]
            is_linked = any(_owner(p) in done for column in own for p in self.partners[column])
            return relation == first, is_linked, sum(column in self.constants for column in own)

        while left:
            left.remove(best := max(left, key=rank))
            done.add(best)
            yield best


def _owner(column: str) -> str:
    return column.rpartition(".")[0]


def _columns(expression: Expression, node: exp.Expr) -> set[str]:
    """Return the stored columns that `node` is a plain copy of."""
    node = node.unnest()
    number = operand(
        node.expressions[0] if isinstance(node, exp.Select) and node.expressions else node
    )
    reads, seen, columns = list(expression.operands.get(number, ())), set(), set()
    while reads:
        _, column, projection = reads.pop()
        columns.add(column)
        if projection and not projection.template and projection not in seen:
            seen.add(projection)
            reads += [read for found in projection.operands.values() for read in found]
    return columns - {""}
