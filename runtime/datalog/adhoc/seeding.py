"""Make a closure that has one end bound cost in proportion to its answer.

The library defines a closure such as `flows` three times: whole; as `flows_from`, grown forwards
from the seeds in `flows_source`; and as `flows_to`, grown backwards from `flows_target`. Each use
with a bound end gets its own copy of one of those, seeded by the rest of its rule. One shared copy
would tie every user of it into a cycle, negations included.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from ..language.checker import HIDDEN, library_name
from ..language.scopes import bound_variables
from ..language.strata import dependencies, needed_for, reachable
from ..language.syntax import (
    Aggregate,
    Atom,
    Constant,
    Constraint,
    Literal,
    Program,
    Rule,
    Term,
    Wildcard,
    atoms,
    free_variables,
    positive_atoms,
    rename_relations,
    walk,
)

# Separates a copy's number from the name of the relation that it stands in for.
COPY = "@"
# The doc tag of a relation that proofs leave out.
QUIET_TAG = "quiet"
_ENDS = (("_from", "_source"), ("_to", "_target"))


class _Choice(NamedTuple):
    """Grow the closure of `atom` from its argument `end`, whose values `context` gives."""

    breadth: int
    atom: Atom
    end: int
    context: tuple[Literal, ...]


def seed_closures(program: Program) -> Program:
    return _Seeder(program).rewritten()


class _Seeder:
    def __init__(self, program: Program) -> None:
        self._original = program
        self._program = replace(
            program, relations=dict(program.relations), rules=list(program.rules)
        )
        self._copies = count(1)
        self._twins: dict[str, list[tuple[str, str]]] = {}
        for name, declaration in program.relations.items():
            plain = name.removeprefix(HIDDEN)
            found = [[library_name(program, plain + suffix) for suffix in end] for end in _ENDS]
            twins = [(twin, seed) for twin, seed in found if twin and seed]
            if declaration.in_library and len(twins) == len(_ENDS):
                self._twins[name] = twins

    def rewritten(self) -> Program:
        rules = self._program.rules
        for index in range(len(rules)):
            if self._program.relations[rules[index].head.relation].in_library:
                continue
            while choice := min(self._choices(rules[index]), key=lambda c: c.breadth, default=None):
                twin = replace(choice.atom, relation=self._copy(choice))
                rules[index] = Rule(
                    rules[index].head, _replaced(rules[index].body, choice.atom, twin)
                )
        return self._program

    def _choices(self, rule: Rule) -> Iterator[_Choice]:
        for atom, around, must_be_complete in _in_context(rule.body, (), False):
            if atom.relation not in self._twins:
                continue
            banned = set(self._twins)
            if must_be_complete:
                banned |= _dependents(self._program.rules, rule.head.relation)
            usable = [
                each for each in around if all(a.relation not in banned for a in atoms([each]))
            ]
            bound = bound_variables(usable)
            usable = [each for each in usable if free_variables(each) <= bound]
            for end, term in enumerate(atom.arguments[: len(_ENDS)]):
                if not isinstance(term, Wildcard) and free_variables(term) <= bound:
                    context = _connected(usable, free_variables(term))
                    yield _Choice(self._breadth(term, context), atom, end, context)

    def _breadth(self, term: Term, context: Sequence[Literal]) -> int:
        """A guess at how many seeds there will be, to choose between bound ends: lower is fewer."""

        def narrows(literal: Literal) -> bool:
            if isinstance(literal, Constraint):
                return literal.operator in ("=", "match", "contains")
            is_own = not self._program.relations[literal.relation].in_library
            has_constant = any(isinstance(each, Constant) for each in literal.arguments)
            return not literal.negated and (is_own or has_constant or COPY in literal.relation)

        variables = free_variables(term)
        if variables <= bound_variables([c for c in context if isinstance(c, Constraint)]):
            return 0
        if any(
            narrows(each) and free_variables(each) & variables for each in positive_atoms(context)
        ):
            return 1
        return 2 if any(map(narrows, context)) else 3

    def _copy(self, choice: _Choice) -> str:
        """Add a copy of the twin with its seed rule, and return its name."""
        closure = self._program.relations[choice.atom.relation]
        twin, seed = self._twins[closure.name][choice.end]
        rules = needed_for(self._original, [twin]).rules
        suffix = f"{COPY}{next(self._copies)}"
        names = {name: name + suffix for name in sorted(_dependents(rules, seed))}
        names[twin] = closure.name + suffix
        for old, new in names.items():
            # The copy of the twin stands in for the closure, in proofs too.
            model = closure if old == twin else self._program.relations[old]
            tags = {QUIET_TAG: ""} if old == seed else model.tags
            self._program.relations[new] = replace(model, name=new, table="", tags=tags)
        self._program.rules += [
            rename_relations(rule, names)
            for rule in rules
            if rule.head.relation in names and rule.head.relation != seed
        ]
        head = Atom(choice.atom.place, names[seed], (choice.atom.arguments[choice.end],))
        self._program.rules.append(Rule(head, choice.context))
        return names[twin]


def _dependents(rules: Sequence[Rule], relation: str) -> set[str]:
    readers: dict[str, list[str]] = {}
    for head, read in dependencies(rules).items():
        for name in read:
            readers.setdefault(name, []).append(head)
    return reachable(readers, [relation])


def _in_context(
    body: Sequence[Literal], outer: Sequence[Literal], in_aggregate: bool
) -> Iterator[tuple[Atom, list[Literal], bool]]:
    """Each atom, the literals that hold around it, and whether it needs its relation complete."""
    for literal in body:
        around = [*outer, *(each for each in body if each is not literal)]
        if isinstance(literal, Atom):
            yield literal, around, in_aggregate or literal.negated
        for node in walk([literal], deep=False):
            if isinstance(node, Aggregate):
                yield from _in_context(node.body, around, True)


def _connected(literals: Sequence[Literal], variables: set[str]) -> tuple[Literal, ...]:
    """The literals that a chain of shared variables ties to `variables`."""
    linked: dict[str, set[str]] = {}
    for literal in literals:
        for name in (names := free_variables(literal)):
            linked.setdefault(name, set()).update(names)
    reached = reachable(linked, variables)
    return tuple(each for each in literals if free_variables(each) & reached)


def _replaced(body: tuple[Literal, ...], old: Atom, new: Atom) -> tuple[Literal, ...]:
    def swap(literal: Literal) -> Literal:
        if isinstance(literal, Constraint) and isinstance(literal.right, Aggregate):
            inner = replace(literal.right, body=_replaced(literal.right.body, old, new))
            return replace(literal, right=inner)
        return new if literal is old else literal

    return tuple(map(swap, body))
