"""Work out the type of every term of a rule."""

from collections.abc import Callable, Sequence
from math import isfinite

from ..errors import DatalogError
from .scopes import written_name
from .syntax import (
    FLOAT,
    NUMBER,
    SYMBOL,
    Aggregate,
    Atom,
    Call,
    Cast,
    Constant,
    Constraint,
    Literal,
    Rule,
    Term,
    Variable,
    Wildcard,
    map_terms,
    walk,
)
from .types import ANYTHING, Members, Types

_TEXT, _INTEGER, _REAL = (frozenset([kind]) for kind in (SYMBOL, NUMBER, FLOAT))
_NUMERIC = _INTEGER | _REAL
_MANY = 1000

# Functors whose arguments and result have one kind: the kinds allowed, and how many arguments.
_UNIFORM: dict[str, tuple[Members, range]] = {
    "+": (ANYTHING, range(2, 3)),
    "neg": (_NUMERIC, range(1, 2)),
    "cat": (_TEXT, range(1, _MANY)),
    "range": (_INTEGER | _REAL, range(2, 4)),
    **dict.fromkeys(("min", "max"), (ANYTHING, range(2, _MANY))),
    **dict.fromkeys(("-", "*", "/", "^"), (_NUMERIC, range(2, 3))),
    **dict.fromkeys(("bnot", "lnot"), (_INTEGER, range(1, 2))),
    **dict.fromkeys(
        ("%", "band", "bor", "bxor", "bshl", "bshr", "bshru", "land", "lor", "lxor"),
        (_INTEGER, range(2, 3)),
    ),
}
_FIXED: dict[str, tuple[Sequence[Members], Members]] = {
    "strlen": ([_TEXT], _INTEGER),
    "substr": ([_TEXT, _INTEGER, _INTEGER], _TEXT),
    "to_string": ([ANYTHING], _TEXT),
    "to_number": ([ANYTHING], _INTEGER),
    "to_float": ([ANYTHING], _REAL),
}

# The type of each attribute of a relation, and its name for messages.
Signature = Sequence[tuple[str, Members]]


class RuleTypes:
    """Narrows what each term can be until nothing changes; a term left with nothing is an error."""

    def __init__(self, rule: Rule, types: Types, signature: Callable[[Atom], Signature]) -> None:
        self._rule = rule
        self._types = types
        self._signature = signature
        self._known: dict[str | int, Members] = {}
        # Inner terms first, so that a clash is reported where a value is used.
        nodes = [*reversed(list(walk(reversed(rule.body)))), *reversed(list(walk([rule.head])))]
        self._changed = True
        while self._changed:
            self._changed = False
            for node in nodes:
                self._constrain(node)

    def of(self, term: Term) -> Members:
        return self._known.get(_key(term), ANYTHING)

    def concrete(self) -> Rule:
        """The rule without casts, and with a float for each integer that is used as one."""

        def settle(term: Term) -> Term:
            if isinstance(term, Cast):
                return term.term
            if isinstance(term, Constant) and not isinstance(term.value, str):
                is_float = NUMBER not in self._types.kinds(self.of(term))
                if not (isfinite(term.value) if is_float else -(2**63) <= term.value < 2**63):
                    raise DatalogError("This does not fit in a 64-bit number.", term.place)
                return Constant(term.place, float(term.value)) if is_float else term
            return term

        return map_terms(self._rule, settle)

    def _narrow(self, term: Term, allowed: Members, demand: str) -> None:
        before = self.of(term)
        after = self._types.meet(before, allowed)
        if not after:
            raise DatalogError(
                f"Type error: {_subject(term)} is {_described(before)}, "
                f"but {demand} {_described(allowed)}.{self._advice(before, allowed)}",
                term.place,
            )
        if after != before:
            self._known[_key(term)] = after
            self._changed = True

    def _advice(self, found: Members, allowed: Members) -> str:
        found, allowed = self._types.kinds(found), self._types.kinds(allowed)
        if found == allowed:
            return " No value is both."
        functor = (
            "to_number" if NUMBER in allowed else "to_float" if FLOAT in allowed else "to_string"
        )
        return f" `{functor}` converts it."

    def _same_kind(self, terms: Sequence[Term], demand: str) -> None:
        for term in terms:
            for other in (terms[0], terms[-1]):
                self._narrow(term, self._types.kinds(self.of(other)), demand)

    def _constrain(self, node: Term | Literal) -> None:
        match node:
            case Constant():
                kinds = {str: _TEXT, int: _NUMERIC, float: _REAL}[type(node.value)]
                self._narrow(node, kinds, "it is written as")
            case Atom():
                for term, (name, members) in zip(
                    node.arguments, self._signature(node), strict=True
                ):
                    self._narrow(term, members, f"`{name}` of `{node.relation}` is")
            case Constraint():
                self._constrain_comparison(node)
            case Call():
                self._constrain_call(node)
            case Cast():
                self._narrow(node, self._types.members(node.type, node.place), "it is cast to")
                self._same_kind([node, node.term], "it is cast to")
            case Aggregate():
                kinds = {"count": _INTEGER, "mean": _REAL}.get(node.function, _NUMERIC)
                self._narrow(node, kinds, f"`{node.function}` gives")
                if node.target:
                    self._narrow(node.target, kinds, f"`{node.function}` takes")
                    self._same_kind([node, node.target], f"`{node.function}` must give")

    def _constrain_comparison(self, node: Constraint) -> None:
        if node.operator == "=":
            self._narrow(node.right, self.of(node.left), "the other side is")
            self._narrow(node.left, self.of(node.right), "the other side is")
        elif node.operator.endswith(("match", "contains")):
            for side in (node.left, node.right):
                self._narrow(side, _TEXT, f"`{node.operator.lstrip('!')}` takes")
        else:
            self._same_kind([node.right, node.left], "the other side is")

    def _constrain_call(self, node: Call) -> None:
        name = "-" if node.functor == "neg" else node.functor
        if node.functor in _FIXED:
            parameters, result = _FIXED[node.functor]
            counts = range(len(parameters), len(parameters) + 1)
        elif node.functor in _UNIFORM:
            result, counts = _UNIFORM[node.functor]
            parameters = [result] * len(node.arguments)
        else:
            raise DatalogError(f"Write `{name} x : {{ … }}`; it is not a functor.", node.place)
        if len(node.arguments) not in counts:
            wanted = " or ".join(map(str, counts)) if len(counts) < 3 else f"under {counts.stop}"
            raise DatalogError(
                f"`{name}` takes {wanted} argument{'s' * (wanted != '1')}, "
                f"not {len(node.arguments)}.",
                node.place,
            )
        self._narrow(node, result, f"`{name}` gives")
        for argument, allowed in zip(node.arguments, parameters, strict=True):
            self._narrow(argument, allowed, f"`{name}` takes")
        if node.functor in _UNIFORM:
            self._same_kind([node, *node.arguments], f"here `{name}` takes")


def _key(term: Term) -> str | int:
    return term.name if isinstance(term, Variable) else id(term)


def _subject(term: Term) -> str:
    if isinstance(term, Variable) and written_name(term.name):
        return f"`{written_name(term.name)}`"
    return "`_`" if isinstance(term, Wildcard) else "this"


def _described(members: Members) -> str:
    names = " or ".join(sorted(members - _REAL if members >= _NUMERIC else members))
    return f"{'an' if names[0] in 'AEIOU' else 'a'} {names}"
