"""Settle which variables an aggregate shares with its rule, and check that all are bound.

Afterwards every aggregate and `range` stands alone in a constraint `variable = ...`, and no
variable that is local to an aggregate has the name of any other.
"""

from collections.abc import Iterable, Sequence
from itertools import count

from msgspec.structs import replace

from ..errors import DatalogError, NeedsSouffle
from .syntax import (
    Aggregate,
    Atom,
    Call,
    Cast,
    Constraint,
    Literal,
    Rule,
    Term,
    Variable,
    Wildcard,
    children,
    free_variables,
    map_arguments,
    map_children,
    positive_atoms,
    walk,
)

# Ends the part of a variable's name that the author wrote.
_MARK = "#"


def written_name(variable: str) -> str:
    return variable.partition(_MARK)[0]


def is_generator(term: Term | Literal) -> bool:
    return isinstance(term, Aggregate) or (isinstance(term, Call) and term.functor == "range")


def assignment(literal: Literal, bound: set[str]) -> tuple[str, Term] | None:
    """The variable that `literal` gives a value once `bound` have theirs, and that value."""
    if isinstance(literal, Constraint) and literal.operator == "=":
        for side, value in ((literal.left, literal.right), (literal.right, literal.left)):
            side = _uncast(side)
            if (
                isinstance(side, Variable)
                and side.name not in bound
                and free_variables(value) <= bound
            ):
                return side.name, value
    return None


def bound_variables(body: Sequence[Literal], given: Iterable[str] = ()) -> set[str]:
    bound = set(given)
    for atom in positive_atoms(body):
        bound.update(a.name for a in map(_uncast, atom.arguments) if isinstance(a, Variable))
    while found := [each[0] for literal in body if (each := assignment(literal, bound))]:
        bound.update(found)
    return bound


def settle_scopes(rule: Rule) -> Rule:
    _refuse_stray_wildcards(rule)
    if any(is_generator(node) for node in walk((rule.head, *rule.body))):
        arguments, body = _Scopes().settle(rule.head.arguments, rule.body, set())
        rule = Rule(replace(rule.head, arguments=arguments), body)
    _refuse_unbound(rule.head.arguments, rule.body, ())
    return rule


def _uncast(term: Term) -> Term:
    return _uncast(term.term) if isinstance(term, Cast) else term


def _refuse_stray_wildcards(rule: Rule) -> None:
    for node in walk((rule.head, *rule.body)):
        if node is rule.head or not isinstance(node, Atom):
            for child in children(node):
                if isinstance(child, Wildcard):
                    cause = "`_` has no value, so it can only be an argument of an atom in a body."
                    raise DatalogError(cause, child.place)


def _refuse_unbound(results: Sequence[Term], body: Sequence[Literal], given: Iterable[str]) -> None:
    bound = bound_variables(body, given)
    nodes = list(walk((*body, *results), deep=False))
    for node in nodes:
        if isinstance(node, Variable) and node.name not in bound and written_name(node.name):
            name = written_name(node.name)
            advice = (
                "It must appear in an atom of the body that is not negated, or equal a bound value."
                if body
                else f'For text, write "{name}" in double quotes.'
            )
            raise DatalogError(f"Unbound variable `{name}`. {advice}", node.place)
    for node in nodes:
        if isinstance(node, Aggregate):
            _refuse_unbound([node.target] if node.target else [], node.body, node.shared)


class _Scopes:
    def __init__(self) -> None:
        self._numbers = count(1)

    def _fresh(self, name: str = "") -> str:
        return f"{written_name(name)}{_MARK}{next(self._numbers)}"

    def settle(
        self, results: Sequence[Term], body: Sequence[Literal], given: set[str]
    ) -> tuple[tuple[Term, ...], tuple[Literal, ...]]:
        """Rewrite one scope: a rule with its head, or an aggregate with its target."""
        generators: list[Constraint] = []

        def hoist(term: Term) -> Term:
            if not isinstance(term, Aggregate):
                term = map_children(term, hoist)
            if not is_generator(term):
                return term
            result = Variable(term.place, self._fresh())
            generators.append(Constraint(term.place, "=", result, term))
            return result

        literals = [map_arguments(literal, hoist) for literal in body]
        results = tuple(map(hoist, results))
        bound = bound_variables([*literals, *generators], given)
        outside = free_variables(*results, *literals, *generators)
        for generator in generators:
            if isinstance(generator.right, Aggregate):
                literals += self._aggregate(generator.left, generator.right, bound, outside)
            else:
                literals.append(generator)
        return results, tuple(literals)

    def _aggregate(
        self, result: Term, aggregate: Aggregate, bound: set[str], outside: set[str]
    ) -> list[Literal]:
        _refuse_unnamed_ranges(aggregate)
        named = {node.name: node for node in walk([aggregate]) if isinstance(node, Variable)}
        # As in Soufflé, a variable of the target hides an outer one of its name.
        targets = free_variables(aggregate.target) if aggregate.target else set()
        shared = (named.keys() & bound) - targets
        witnesses = (named.keys() & outside) - bound
        if witnesses and aggregate.function not in ("min", "max"):
            name = min(witnesses)
            raise DatalogError(
                f"Unbound variable `{written_name(name)}`. To {aggregate.function} for each "
                f"`{written_name(name)}`, bind it with an atom outside the aggregate too.",
                named[name].place,
            )

        def instance(keeping: set[str]) -> tuple[tuple[Term, ...], tuple[Literal, ...]]:
            copy = self._renamed(aggregate, [name for name in named if name not in keeping])
            body = self._name_wildcards(copy.body) if _counts_wildcards(copy) else copy.body
            return self.settle([copy.target] if copy.target else [], body, shared)

        target, body = instance(shared)
        settled = Aggregate(
            aggregate.place,
            aggregate.function,
            next(iter(target), None),
            body,
            tuple(sorted(shared)),
        )
        literals: list[Literal] = [Constraint(aggregate.place, "=", result, settled)]
        if witnesses:
            # A witness takes its values from the rows that reach the minimum or maximum.
            target, body = instance(shared | witnesses)
            literals += [*body, Constraint(aggregate.place, "=", result, target[0])]
        return literals

    def _renamed(self, aggregate: Aggregate, names: list[str]) -> Aggregate:
        fresh = {name: self._fresh(name) for name in names}

        def rename(term: Term) -> Term:
            if isinstance(term, Variable):
                return replace(term, name=fresh.get(term.name, term.name))
            return map_children(term, rename)

        renamed = rename(aggregate)
        assert isinstance(renamed, Aggregate)
        return renamed

    def _name_wildcards(self, body: tuple[Literal, ...]) -> tuple[Literal, ...]:
        def name(term: Term) -> Term:
            return Variable(term.place, self._fresh()) if isinstance(term, Wildcard) else term

        return tuple(map_arguments(each, name) if positive_atoms([each]) else each for each in body)


def _counts_wildcards(aggregate: Aggregate) -> bool:
    """Whether rows that differ only under a `_` count separately.

    Soufflé folds a simple body row by row. Any other it first stores as a relation of its named
    variables.
    """
    scanned = positive_atoms(aggregate.body)
    names = [node.name for node in walk(scanned) if isinstance(node, Variable)]
    nested = any(is_generator(node) for node in walk(children(aggregate)))
    return len(scanned) == 1 and len(names) == len(set(names)) and not nested


def _refuse_unnamed_ranges(aggregate: Aggregate) -> None:
    for node in walk([aggregate]):
        assigns = (
            isinstance(node, Constraint)
            and node.operator == "="
            and any(isinstance(side, Variable) for side in children(node))
        )
        for child in children(node):
            if isinstance(child, Call) and child.functor == "range" and not assigns:
                raise NeedsSouffle(
                    "a `range` in an aggregate, unless as `x = range(…)`", child.place
                )
