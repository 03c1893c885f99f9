"""Extend a program with rules that record how chosen rows were derived.

For a rule `h :- b1, b2`, they say that `b1` and `b2` are needed wherever `h` is needed and the body
holds, and keep each such instance. Being Datalog, they run on either engine.
"""

from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from ..language.checker import HIDDEN, library_name
from ..language.inference import RuleTypes
from ..language.syntax import (
    FLOAT,
    NUMBER,
    SYMBOL,
    Aggregate,
    Atom,
    Attribute,
    Constant,
    Constraint,
    Declaration,
    Directive,
    Literal,
    Place,
    Program,
    Row,
    Rule,
    Term,
    Variable,
    Wildcard,
    free_variables,
    walk,
)
from ..language.types import Types
from .seeding import COPY, QUIET_TAG

# Conventions of rules/places.dl.
_LOCATOR, _PLACED = "_at", "placed"


class Recorder(NamedTuple):
    """Each argument of `head` and then of the premises, less any `_`, is at its slot in a row of
    `relation`. A variable has one slot, since Soufflé takes at most 22 attributes."""

    relation: str
    head: Atom
    premises: tuple[Atom, ...]
    slots: tuple[int, ...]


def need(relation: str) -> str:
    return f"{relation}#needed"


class Tracer:
    """`additions` takes the rows to prove as inputs named `need(relation)`."""

    def __init__(self, program: Program, goals: Iterable[str]) -> None:
        self._program = program
        self._numbers = count(1)
        self._rules: dict[str, list[Rule]] = {}
        for rule in program.rules:
            self._rules.setdefault(rule.head.relation, []).append(rule)
        self.additions = Program(program.types, dict(program.relations))
        self.recorders: list[Recorder] = []
        # For a fact of the library, the relation that adds its file and line.
        self.locators: dict[str, str] = {}
        # The aggregate that each made-up relation stands for; its result, then what it shares.
        self.aggregates: dict[str, Aggregate] = {}
        self.written: dict[tuple[str, Row], Place] = {}
        # Where proofs end.
        self.leaves: set[str] = set()
        self._pending: list[str] = []
        for goal in goals:
            self._require(goal)
            self.additions.inputs.append(Directive(program.relations[goal].place, need(goal)))
        while self._pending:
            self._trace(self._pending.pop())

    def _declare(self, name: str, kinds: Iterable[str], place: Place) -> str:
        attributes = tuple(Attribute(place, f"c{i}", kind, kind) for i, kind in enumerate(kinds))
        self.additions.relations[name] = Declaration(place, name, attributes)
        return name

    def _kinds(self, atom: Atom) -> list[str]:
        pairs = zip(atom.arguments, self.additions.relations[atom.relation].attributes, strict=True)
        return [attribute.kind for term, attribute in pairs if not isinstance(term, Wildcard)]

    def _require(self, relation: str) -> None:
        if need(relation) not in self.additions.relations:
            declaration = self.additions.relations[relation]
            self._declare(
                need(relation), (a.kind for a in declaration.attributes), declaration.place
            )
            self._pending.append(relation)

    def _trace(self, relation: str) -> None:
        declaration = self.additions.relations[relation]
        plain = relation.removeprefix(HIDDEN).partition(COPY)[0]
        locator = declaration.in_library and library_name(self._program, plain + _LOCATOR)
        if locator and "says" not in self._program.relations[locator].tags:
            locator = None
        if locator:
            self._locate(declaration, locator)
        if locator or declaration.table or QUIET_TAG in declaration.tags:
            self.leaves.add(relation)
            return
        for rule in self._rules.get(relation, ()):
            values = tuple(a.value for a in rule.head.arguments if isinstance(a, Constant))
            if not rule.body and len(values) == len(rule.head.arguments):
                self.written.setdefault((relation, values), rule.head.place)
            else:
                self._record(rule)

    def _locate(self, declaration: Declaration, locator: str) -> None:
        """Run the locator's rules for the needed rows alone."""
        place, name = declaration.place, f"{locator}{COPY}{next(self._numbers)}"
        self.additions.relations[name] = replace(self._program.relations[locator], name=name)
        self.locators[declaration.name] = name
        arity = len(declaration.attributes)
        for rule in self._rules[locator]:
            needed = Atom(place, need(declaration.name), rule.head.arguments[:arity])
            head = replace(rule.head, relation=name)
            self.additions.rules.append(Rule(head, (needed, *rule.body)))
        variables = tuple(Variable(place, each) for each in declaration.columns)
        placed = library_name(self._program, _PLACED)
        for variable, attribute in zip(variables, declaration.attributes, strict=True):
            if placed and attribute.type == self._program.relations[placed].attributes[0].type:
                needed = Atom(place, need(declaration.name), variables)
                self.additions.rules.append(Rule(Atom(place, placed, (variable,)), (needed,)))

    def _record(self, rule: Rule) -> None:
        needed = replace(rule.head, relation=need(rule.head.relation))
        # Soufflé joins from the left, but grounds an aggregate's variables by the first atom that
        # has them, which must not be recursive.
        folds = any(isinstance(node, Aggregate) for node in walk(rule.body))
        is_made_up = rule.head.relation in self.aggregates
        body = (*rule.body, needed) if folds and not is_made_up else (needed, *rule.body)
        premises = tuple(
            filter(None, (self._premise(each, Rule(rule.head, body)) for each in rule.body))
        )
        if self.additions.relations[rule.head.relation].in_library:
            # A chain then reads from its source to its target, whichever end it was grown from.
            start = free_variables(*rule.head.arguments[:1])
            premises = tuple(sorted(premises, key=lambda each: not start & free_variables(each)))
        for premise in premises:
            if not premise.negated:
                self._require(premise.relation)
                head = replace(premise, relation=need(premise.relation))
                self.additions.rules.append(Rule(head, body))
        parts = (rule.head, *premises)
        place = rule.head.place
        terms = [term for atom in parts for term in _stated(atom)]
        kinds = [kind for atom in parts for kind in self._kinds(atom)]
        keys = [term.name if isinstance(term, Variable) else term for term in terms]
        firsts = [keys.index(key) for key in dict.fromkeys(keys)]
        name = self._declare(f"#instance{next(self._numbers)}", (kinds[i] for i in firsts), place)
        self.additions.rules.append(Rule(Atom(place, name, tuple(terms[i] for i in firsts)), body))
        slots = tuple(firsts.index(keys.index(key)) for key in keys)
        self.recorders.append(Recorder(name, rule.head, premises, slots))

    def _premise(self, literal: Literal, rule: Rule) -> Atom | None:
        if isinstance(literal, Constraint):
            if isinstance(literal.right, Aggregate):
                return self._members(literal.left, literal.right, rule)
            return None
        if literal.negated or len(_stated(literal)) == len(literal.arguments):
            return literal
        # Any one row will do for `_`. A relation of its own keeps the choices from multiplying.
        name = self._declare(f"#some{next(self._numbers)}", self._kinds(literal), literal.place)
        variables = tuple(Variable(literal.place, f"v{i}") for i in range(len(literal.arguments)))
        kept = (
            v
            for v, t in zip(variables, literal.arguments, strict=True)
            if not isinstance(t, Wildcard)
        )
        head = Atom(literal.place, name, tuple(kept))
        self._rules[name] = [Rule(head, (replace(literal, arguments=variables),))]
        return Atom(literal.place, name, _stated(literal))

    def _members(self, result: Term, aggregate: Aggregate, rule: Rule) -> Atom:
        """A made-up relation with one derivation for each row that the aggregate folds."""
        arguments = (result, *(Variable(aggregate.place, name) for name in aggregate.shared))
        relations = self.additions.relations
        types = RuleTypes(
            rule,
            Types({}),
            lambda atom: [
                (a.name, frozenset([a.kind])) for a in relations[atom.relation].attributes
            ],
        )
        kinds = [next(k for k in (NUMBER, FLOAT, SYMBOL) if k in types.of(a)) for a in arguments]
        name = self._declare(f"#members{next(self._numbers)}", kinds, aggregate.place)
        body = aggregate.body
        if aggregate.function in ("min", "max") and aggregate.target:
            body += (Constraint(aggregate.place, "=", aggregate.target, result),)
        head = Atom(aggregate.place, name, arguments)
        self._rules[name] = [Rule(head, body)]
        self.aggregates[name] = aggregate
        return head


def _stated(atom: Atom) -> tuple[Term, ...]:
    return tuple(term for term in atom.arguments if not isinstance(term, Wildcard))
