"""One rule as one SELECT."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count

from ..errors import NeedsSouffle
from ..language.scopes import assignment
from ..language.syntax import (
    FLOAT,
    NUMBER,
    Aggregate,
    Atom,
    Call,
    Constant,
    Declaration,
    Literal,
    Term,
    Variable,
    Wildcard,
    positive_atoms,
)
from . import functors
from .functors import Expression, Faults, faults_of
from .tables import aliased

# The table, or subquery in parentheses, that an atom reads.
Source = Callable[[Atom], str]


class Join:
    """The FROM and WHERE of a rule's body, and the value of each of its variables."""

    def __init__(
        self,
        body: Sequence[Literal],
        relations: Mapping[str, Declaration],
        source: Source,
        faults: Faults,
        outer: Mapping[str, Expression] | None = None,
        numbers: Iterator[int] | None = None,
    ) -> None:
        self._relations = relations
        self._source = source
        self._faults = faults
        self._numbers = numbers or count()
        self._variables = dict(outer or {})
        self._from: list[str] = []
        self._conditions: list[Expression] = []
        self._generated: list[Expression] = []

        scans = [(atom, self._scan(atom)) for atom in positive_atoms(body)]
        self._from += [table for _, (table, _) in scans]
        matches = [pair for _, (_, pairs) in scans for pair in pairs if not self._binds(*pair)]
        rest = [each for each in body if not isinstance(each, Atom) or each.negated]
        for literal in self._assign(rest):
            if isinstance(literal, Atom):
                self._conditions.append(self._absent(literal))
            else:
                left, right = self.value(literal.left), self.value(literal.right)
                self._conditions.append(functors.constraint(literal, left, right, faults))
        self._conditions += [self._equal(*pair) for pair in matches]

    def select(self, values: Sequence[Expression]) -> str:
        """`values` for each way the body holds. A row with a fault raises."""
        columns = [value.sql for value in values] or ["1::BIGINT"]
        if fault := self._fault(values):
            columns[0] = f"CASE WHEN {fault} IS NULL THEN {columns[0]} ELSE error({fault}) END"
        return f"SELECT {', '.join(columns)}{self._clauses()}"

    def value(self, term: Term) -> Expression:
        match term:
            case Variable():
                return self._variables[term.name]
            case Constant():
                return functors.constant(term)
            case Aggregate():
                return self._aggregate(term)
            case Call(functor="range"):
                return self._range(term)
            case Call():
                return functors.call(term, list(map(self.value, term.arguments)), self._faults)
        raise AssertionError(f"checking leaves no {term} here")

    def _fault(self, values: Sequence[Expression]) -> str:
        faults = faults_of([*self._conditions, *self._generated, *values])
        return f"coalesce({', '.join(faults)})" if faults else ""

    def _clauses(self) -> str:
        tables = f" FROM {', '.join(self._from)}" if self._from else ""
        conditions = [
            f"({each.sql} OR coalesce({', '.join(each.faults)}) IS NOT NULL)"
            if each.faults
            else each.sql
            for each in self._conditions
        ]
        return f"{tables} WHERE {' AND '.join(conditions)}" if conditions else tables

    def _scan(self, atom: Atom) -> tuple[str, list[tuple[Term, Expression]]]:
        """A FROM entry for `atom`, and each argument that matters with its column."""
        alias, declaration = f"t{next(self._numbers)}", self._relations[atom.relation]
        return aliased(self._source(atom), declaration, alias), [
            (term, Expression(f"{alias}.c{index}", declaration.attributes[index].kind))
            for index, term in enumerate(atom.arguments)
            if not isinstance(term, Wildcard)
        ]

    def _binds(self, term: Term, column: Expression) -> bool:
        return (
            isinstance(term, Variable) and self._variables.setdefault(term.name, column) is column
        )

    def _equal(self, term: Term, column: Expression) -> Expression:
        return functors.comparison("=", column, self.value(term))

    def _assign(self, literals: list[Literal]) -> list[Literal]:
        """Give variables the values they are equated with, and return the other literals."""
        while True:
            rest = []
            for literal in literals:
                if found := assignment(literal, set(self._variables)):
                    self._variables[found[0]] = self.value(found[1])
                else:
                    rest.append(literal)
            if len(rest) == len(literals):
                return rest
            literals = rest

    def _absent(self, atom: Atom) -> Expression:
        table, pairs = self._scan(atom)
        matches = [self._equal(*pair) for pair in pairs]
        where = " AND ".join(each.sql for each in matches) or "true"
        return Expression(
            f"NOT EXISTS (SELECT 1 FROM {table} WHERE {where})", "", faults_of(matches)
        )

    def _range(self, term: Call) -> Expression:
        bounds = list(map(self.value, term.arguments))
        if bounds[0].kind == FLOAT:
            raise NeedsSouffle("a `range` of floats", term.place)
        start, end, *given = (each.sql for each in bounds)
        step = f"CASE WHEN {start} <= {end} THEN 1 ELSE -1 END"
        if given:
            # A step of 0 gives the start alone.
            leap = f"{end} - {start} + ({end} = {start})::BIGINT"
            step = f"CASE WHEN {given[0]} = 0 THEN {leap} ELSE {given[0]} END"
        faults = faults_of(bounds)
        if faults:
            # One row has to carry the fault.
            sound = f"coalesce({', '.join(faults)}) IS NULL"
            start, end, step = (
                f"CASE WHEN {sound} THEN {sql} ELSE {otherwise} END"
                for sql, otherwise in ((start, 0), (end, 1), (step, 1))
            )
        alias = f"t{next(self._numbers)}"
        self._from.append(f"range({start}, {end}, {step}) AS {alias}(v)")
        self._generated.append(Expression(f"{alias}.v", NUMBER, faults))
        return self._generated[-1]

    def _aggregate(self, term: Aggregate) -> Expression:
        shared = {name: self._variables[name] for name in term.shared}
        inner = Join(term.body, self._relations, self._source, self._faults, shared, self._numbers)
        target = inner.value(term.target) if term.target else Expression("1", NUMBER)
        fault = inner._fault([target])
        columns = [f"{target.sql} AS v", f"{fault or 'NULL'} AS fault"]
        may_repeat = any(
            isinstance(argument, Wildcard)
            for atom in positive_atoms(term.body)
            for argument in atom.arguments
        )
        distinct = may_repeat and term.function not in ("min", "max")
        if distinct:
            own = [each for name, each in inner._variables.items() if name not in shared]
            columns += [(each.cut or each).sql for each in own]
        rows = f"SELECT {'DISTINCT ' * distinct}{', '.join(columns)}{inner._clauses()}"
        # A fixed order gives floats the same rounding on every run.
        total = "sum(v ORDER BY v)" if target.kind == FLOAT else functors.wrapped("sum(v)")
        folded = {
            "count": "count(*)",
            "sum": f"coalesce({total}, 0)",
            "mean": f"{total} / count(v)",
        }.get(term.function, f"{term.function}(v)")
        alias = f"t{next(self._numbers)}"
        self._from.append(
            f"LATERAL (SELECT {folded} AS v, min(fault) AS fault FROM ({rows})) AS {alias}"
        )
        faults = (*faults_of(list(shared.values())), *([f"{alias}.fault"] if fault else []))
        if term.function in ("min", "max", "mean"):
            self._conditions.append(Expression(f"{alias}.v IS NOT NULL", "", faults))
        self._generated.append(Expression(f"{alias}.v", target.kind, faults))
        return self._generated[-1]
