"""Values and sets of rows as terms, in which no alias, CTE or order of writing shows."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import count

_OPPOSITES = {"eq": "neq", "neq": "eq", "nullsafeeq": "nullsafeneq", "nullsafeneq": "nullsafeeq"}
_MIRRORED_OPPOSITES = {"lt": "lte", "lte": "lt"}
_DUALS = {"and": "or", "or": "and"}
_TESTS = {"is", "in", "like", "ilike", "exists", "not", *_OPPOSITES, *_MIRRORED_OPPOSITES, *_DUALS}
# These are NULL whenever an argument is.
_STRICT = set(
    "eq neq lt lte like ilike not neg add sub mul div intdiv mod pow safedivide cast trycast "  # noqa: SIM905
    "abs ceil floor round sqrt ln exp sign lower upper length left right substring md5 dot "
    "date year month day quarter week extract datetrunc timestamptrunc datetimetrunc dateadd "
    "datesub datediff timestampadd timestampsub timestampdiff attimezone jsonextract "
    "jsonextractscalar initcap".split()
)
# These are NULL when all their arguments are.
_PASS_NULL = {"coalesce", "and", "or", "trim", "greatest", "least"}
_serials = count()


class Term:
    """An operation on `arguments`. A term with a `source` is one reading of that source.

    `over` is the rows that give the value its meaning: those of an aggregate or a window, a
    branch of a UNION, or the side of an outer join where a value goes missing.
    """

    __slots__ = ("arguments", "is_unordered", "name", "over", "serial", "source")

    def __init__(
        self,
        name: str,
        arguments: Sequence[Term] = (),
        is_unordered: bool = False,
        over: Term | None = None,
        source: str | None = None,
    ) -> None:
        self.name = name
        self.arguments = tuple(arguments)
        self.is_unordered = is_unordered
        self.over = over
        self.source = source
        # A term is younger than its parts.
        self.serial = next(_serials)

    @property
    def kind(self) -> str:
        return self.name.partition(" ")[0]

    @property
    def parts(self) -> tuple[Term, ...]:
        return self.arguments if self.over is None else (*self.arguments, self.over)


def reading(source: str) -> Term:
    return Term("reading", source=source)


def within(*roots: Term) -> list[Term]:
    """Return `roots` and all their parts, each after its own parts."""
    found, pending = set(roots), list(roots)
    while pending:
        new = set(pending.pop().parts) - found
        found |= new
        pending += new
    return sorted(found, key=lambda term: term.serial)


def formula_parts(term: Term) -> set[Term]:
    """Return the parts of a formula, without the rows that it is taken over."""
    found, pending = {term}, [term]
    while pending:
        new = set(pending.pop().arguments) - found
        found |= new
        pending += new
    return found


class Terms:
    """Makes each term once, so that equal terms are the same object."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Term] = {}

    def make(
        self, name: str, *arguments: Term, is_unordered: bool = False, over: Term | None = None
    ) -> Term:
        key = name, tuple(sorted(arguments, key=id)) if is_unordered else arguments, over
        if key not in self._made:
            self._made[key] = Term(name, arguments, is_unordered, over)
        return self._made[key]

    def bag(self, members: Iterable[Term], name: str = "bag") -> Term:
        return self.make(name, *members, is_unordered=True)

    def distinct(self, members: Iterable[Term], name: str = "set") -> Term:
        return self.bag(dict.fromkeys(members), name)

    def operation(self, name: str, arguments: Sequence[Term], is_unordered: bool) -> Term:
        """Return an operation, with NOT pushed down and AND and OR flattened."""
        if name == "not":
            return self._negated(arguments[0])
        if name in _DUALS:
            flat = dict.fromkeys(part for whole in arguments for part in members(whole, name))
            return self.distinct(flat, name) if len(flat) > 1 else next(iter(flat))
        if name == "set":
            return self.distinct(arguments)
        return self.make(name, *arguments, is_unordered=is_unordered)

    def _negated(self, test: Term) -> Term:
        name, arguments = test.name, test.arguments
        if name in _DUALS:
            return self.operation(_DUALS[name], list(map(self._negated, arguments)), True)
        if name in _OPPOSITES:
            return self.bag(arguments, _OPPOSITES[name])
        if name in _MIRRORED_OPPOSITES:
            return self.make(_MIRRORED_OPPOSITES[name], *reversed(arguments))
        # NOT NOT 5 is not 5.
        if name == "not" and arguments[0].kind in _TESTS:
            return arguments[0]
        return self.make("not", test)

    def replaced(self, term: Term, done: dict[Term, Term], rows: Term, branch: Term) -> Term:
        """Return what `term`, a value of the UNION `rows`, is in one `branch` of it."""
        if term not in done:
            if term.name == "either" and term.over is rows:
                done[term] = next(part for part in term.arguments if part.over is branch).arguments[
                    0
                ]
            elif term.over or not term.arguments:
                done[term] = term
            else:
                parts = [self.replaced(part, done, rows, branch) for part in term.arguments]
                done[term] = self.operation(term.name, parts, term.is_unordered)
        return done[term]


class Padding:
    """The side of an outer join whose values are NULL in the rows that found no match."""

    def __init__(self, terms: Terms, side: Term) -> None:
        self._terms = terms
        self._side = side
        self._inside: set[Term] = set()
        self._vanishing: dict[Term, bool] = {}

    def of(self, value: Term) -> Term:
        """Return `value`, worked out inside that side, as it is outside."""
        self._inside = self._inside or set(within(self._side))
        if self._vanishes(value):
            return value
        varying = [part for part in value.arguments if not _is_constant(part)]
        if value.kind in _STRICT and len(varying) == 1:
            parts = [self.of(part) if part is varying[0] else part for part in value.arguments]
            return self._terms.operation(value.name, parts, value.is_unordered)
        return self._terms.make("padded", value, over=self._side)

    def _vanishes(self, value: Term) -> bool:
        """Say whether `value` is NULL anyway when the side's columns are."""
        if value not in self._vanishing:
            self._vanishing[value] = self._is_null(value)
        return self._vanishing[value]

    def _is_null(self, value: Term) -> bool:
        kind, parts = value.kind, value.arguments
        if kind == "column":
            return parts[0] in self._inside
        if kind == "over" or kind == "padded":
            return self._are_inside(value.over)
        if value.over:
            return value.over in self._inside
        if kind == "in":
            return value.name == "in" and self._vanishes(parts[0])
        if kind == "nullif":
            return self._vanishes(parts[0])
        if kind == "case":
            # An `if` is a test and a result; a simple CASE's operand comes first.
            results = parts[1:] if value.name.startswith("case this") else parts
            return all(
                any(map(self._vanishes, part.arguments))
                if part.name == "if this true"
                else self._vanishes(part)
                for part in results
            )
        if kind in _PASS_NULL:
            return all(map(self._vanishes, parts))
        return kind == "null" or (kind in _STRICT and any(map(self._vanishes, parts)))

    def _are_inside(self, rows: Term | None) -> bool:
        """The side has lost its filters to the ON, so only the readings of `rows` can tell."""
        return rows is not None and any(
            t.source is not None and t in self._inside for t in within(rows)
        )


def _is_constant(term: Term) -> bool:
    return term.source is None and term.over is None and all(map(_is_constant, term.arguments))


def members(term: Term, name: str) -> tuple[Term, ...]:
    return term.arguments if term.name == name else (term,)


class Numbers(dict[Hashable, int]):
    """Gives each key a number of its own."""

    def __missing__(self, key: Hashable) -> int:
        self[key] = number = len(self)
        return number

    def of(
        self, terms: Sequence[Term], labels: Mapping[Term, Hashable], exact: bool = True
    ) -> dict[Term, int]:
        """Number `terms`, which `within` has ordered, so that those that mean the same agree.

        `labels` tells readings apart. Unless `exact`, only formulas count, and not their rows.
        """
        found: dict[Term, int] = {}
        for term in terms:
            parts = [found[part] for part in term.arguments]
            if term.source is not None:
                found[term] = self[term.source, labels.get(term)]
            elif not exact and term.name in ("padded", "branch", "either") and len(set(parts)) == 1:
                found[term] = parts[0]
            else:
                if term.is_unordered:
                    parts = sorted(parts if exact or term.name != "either" else set(parts))
                over = found[term.over] if term.over and (exact or term.name == "of") else None
                found[term] = self[term.name, over, *parts]
        return found
