"""One stratum as one query: a union of its rules, under WITH RECURSIVE if they recurse."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ..language.scopes import bound_variables
from ..language.strata import Stratum
from ..language.syntax import (
    Atom,
    Attribute,
    Constant,
    Declaration,
    Row,
    Rule,
    Variable,
    free_variables,
    positive_atoms,
)
from .functors import Faults
from .rule_sql import Join, Source
from .tables import Tables, aliased, column_types, literal_rows, no_rows, positions

_FIXPOINT = "fixpoint"
_JOINED = "#joined"


def union_all(queries: Sequence[str]) -> str:
    """Balanced, because DuckDB limits how deep a query nests."""
    if len(queries) <= 50:
        return " UNION ALL ".join(queries)
    middle = len(queries) // 2
    return f"({union_all(queries[:middle])}) UNION ALL ({union_all(queries[middle:])})"


class StratumQuery:
    """`sql` gives the rows of all the stratum's relations; `part` picks out those of one.

    Relations that recurse through each other share one recursive query: a row has the number of
    its relation, then its values, in columns that the relations share type by type.
    """

    def __init__(
        self, stratum: Stratum, relations: Mapping[str, Declaration], tables: Tables, faults: Faults
    ) -> None:
        self._stratum = stratum
        self._relations = relations
        self._tables = tables
        self._faults = faults
        self.is_mutual = len(stratum.relations) > 1
        self._slots = {name: _slots(relations[name]) for name in stratum.relations}
        self._slot_types = {s: t for slots in self._slots.values() for s, t in slots.items()}
        self.columns = (
            ["relation", *self._slot_types]
            if self.is_mutual
            else positions(relations[stratum.relations[0]])
        )

    def sql(self, may_repeat: bool = False) -> str:
        starts = [
            self._widened(name, query) for name in self._slots for query in self._starts(name)
        ]
        if not self._stratum.is_recursive:
            distinct = "" if may_repeat else "DISTINCT "
            return f"SELECT {distinct}* FROM ({union_all(starts)}) AS t({', '.join(self.columns)})"
        steps = [
            self._widened(rule.head.relation, self._step(rule, atom))
            for rule in self._stratum.rules
            for atom in self._recursive_atoms(rule)
        ]
        return (
            f"WITH RECURSIVE {_FIXPOINT}({', '.join(self.columns)}) AS "
            f"(({union_all(starts)}) UNION ({union_all(steps)})) FROM {_FIXPOINT}"
        )

    def part(self, relation: str, table: str) -> str:
        """The rows of `relation` in `table`, which has the columns of `sql`."""
        if not self.is_mutual:
            return f"FROM {table}"
        number = self._stratum.relations.index(relation)
        return f"SELECT {', '.join(self._slots[relation])} FROM {table} WHERE relation = {number}"

    def _recursive_atoms(self, rule: Rule) -> list[Atom]:
        return [atom for atom in positive_atoms(rule.body) if atom.relation in self._slots]

    def _starts(self, relation: str) -> list[str]:
        """What `relation` holds before any recursion: given rows, facts and other rules' rows."""
        queries = [f"FROM {self._tables[relation]}"] if relation in self._tables else []
        facts: list[Row] = []
        for rule in self._stratum.rules:
            if rule.head.relation != relation or self._recursive_atoms(rule):
                continue
            values = tuple(a.value for a in rule.head.arguments if isinstance(a, Constant))
            if not rule.body and len(values) == len(rule.head.arguments):
                facts.append(values)
            else:
                queries.append(self._select(rule, lambda atom: self._tables[atom.relation]))
        if facts:
            queries.append(literal_rows(self._relations[relation], facts))
        return queries or [no_rows(self._relations[relation])]

    def _reading_new(self, chosen: Atom) -> Source:
        """Semi-naive evaluation: `chosen` reads the last round's rows, the others all so far."""

        def source(atom: Atom) -> str:
            if atom.relation not in self._slots:
                return self._tables[atom.relation]
            table = _FIXPOINT if atom is chosen else f"recurring.{_FIXPOINT}"
            return f"({self.part(atom.relation, table)})" if self.is_mutual else table

        return source

    def _step(self, rule: Rule, chosen: Atom) -> str:
        """`rule` for the new rows of `chosen`.

        DuckDB cannot know how large a recursive relation gets, and may join two of them first, on
        a value that all their rows share. So the new rows meet the complete relations first, behind
        an OFFSET that the optimiser does not reorder across.
        """
        source = self._reading_new(chosen)
        complete = [atom for atom in positive_atoms(rule.body) if atom.relation not in self._slots]
        first = _joinable(chosen, complete)
        if len(first) == 1 or len(self._recursive_atoms(rule)) == 1:
            return self._select(rule, source)
        place = chosen.place
        variables = tuple(Variable(place, name) for name in sorted(free_variables(*first)))
        join = Join(first, self._relations, source, self._faults)
        values = [join.value(each) for each in variables]
        fenced = f"({join.select(values)} OFFSET 0)"
        joined = Atom(place, _JOINED, variables)
        attributes = tuple(Attribute(place, "", each.kind, each.kind) for each in values)
        rest = Join(
            [joined, *(each for each in rule.body if all(each is not atom for atom in first))],
            {**self._relations, _JOINED: Declaration(place, _JOINED, attributes)},
            lambda atom: fenced if atom is joined else source(atom),
            self._faults,
        )
        return rest.select([rest.value(term) for term in rule.head.arguments])

    def _select(self, rule: Rule, source: Source) -> str:
        join = Join(rule.body, self._relations, source, self._faults)
        return join.select([join.value(term) for term in rule.head.arguments])

    def _widened(self, relation: str, query: str) -> str:
        if not self.is_mutual:
            return query
        own = dict(zip(self._slots[relation], positions(self._relations[relation]), strict=True))
        values = [own.get(slot, f"NULL::{type_}") for slot, type_ in self._slot_types.items()]
        return (
            f"SELECT {self._stratum.relations.index(relation)}, {', '.join(values)} "
            f"FROM {aliased(f'({query})', self._relations[relation])}"
        )


def _joinable(start: Atom, others: list[Atom]) -> list[Atom]:
    """`start` and the atoms that shared variables tie to it, if they bind all their own."""
    group = [start]
    while tied := [
        atom
        for atom in others
        if atom not in group and free_variables(atom) & free_variables(*group)
    ]:
        group += tied
    return group if free_variables(*group) <= bound_variables(group) else [start]


def _slots(declaration: Declaration) -> dict[str, str]:
    """The shared column that holds each attribute, with its type."""
    used: Counter[str] = Counter()
    slots = {}
    for type_ in column_types(declaration):
        used[type_] += 1
        slots[f"{type_.lower()}{used[type_]}"] = type_
    return slots
