"""An entry of a FROM clause, and the columns that it offers."""

from collections.abc import Sequence
from functools import partial

from ..catalog import STAR, Chance
from ..causes import AMBIGUOUS_COLUMN, MISMATCHED_COLUMNS, SAME_BUT_FOR_CASE
from ..dialects import minds_case
from ..templates import placeholders
from .graph import Input, Opening, Output, Ref, Scope, StarReading, Value


class Binding:
    def __init__(self, input: Input, alias: str, outputs: list[Output] | None = None) -> None:
        self.input = input
        self.alias = alias
        self.names: list[str]
        if input.child:
            self.outputs = list(input.child.outputs) if outputs is None else outputs
            self.names = [output.name for output in self.outputs]
        else:
            assert input.shape
            self.stored = [name for name in input.shape.columns if name != STAR]
            self.stored += [STAR] * (input.shape.others > Chance.SLIM)
            self.names = list(self.stored)
        self._index_names()

    def _index_names(self) -> None:
        places = range(len(self.names) - 1, -1, -1)
        self.index = dict(zip(reversed(self.names), places, strict=True))

    @property
    def label(self) -> str:
        child = self.input.child
        unnamed = "a table function" if self.is_function else "a subquery"
        return self.input.relation or self.alias or (child and child.name) or unnamed

    @property
    def is_function(self) -> bool:
        return self.input.child is not None and self.input.child.kind == "function"

    def is_placed(self, at: int) -> bool:
        return self.outputs[at].placed if self.input.child else self.stored[-1] != STAR

    def ref(self, at: int) -> Ref:
        if child := self.input.child:
            output = self.outputs[at]
            return Ref(self.input, output.value or child.value(output))
        return Ref(self.input, self.stored[at])

    def named(self, name: str, line: int) -> Ref:
        """Return the known column `name`. A query that runs has two only if their case differs."""
        ref = self.ref(self.index[name])
        if len(self.index) == len(self.names) or self.names.count(name) == 1:
            return ref
        recorder = self.input.scope.recorder
        if not minds_case(recorder.script.dialect):
            return ref
        reason = f"{self.label} has two columns called {name}; the first is taken"
        recorder.gap(line, SAME_BUT_FOR_CASE, reason)
        return ref.assuming()

    def chance(self, name: str) -> Chance:
        if child := self.input.child:
            return child.chance(name)
        shape = self.input.shape
        assert shape
        return Chance.SEEN if shape.seen.get(name) else shape.others

    def guess(self, name: str) -> Ref:
        """Return a column that is not among the known ones."""
        child = self.input.child
        return Ref(self.input, guess(child, name) if child else name)

    def find(self, name: str) -> Ref | None:
        if name in self.index:
            return self.ref(self.index[name])
        return self.guess(name) if self.chance(name) else None

    def add(self, output: Output) -> None:
        self.outputs.append(output)
        self.names.append(output.name)
        self._index_names()

    def rename(self, names: Sequence[str], line: int) -> None:
        """Apply an alias list, as in `t (a, b)`."""
        for at, name in enumerate(names):
            if at < len(self.names) and self.is_placed(at):
                self.names[at] = name
            elif STAR in self.index:
                self._name_unknown(names[at:], line)
                break
        self._index_names()

    def _name_unknown(self, names: Sequence[str], line: int) -> None:
        reason = f"the columns of {self.label} are renamed by position, but are not all known"
        self.input.scope.recorder.gap(line, MISMATCHED_COLUMNS, reason)
        at = self.index[STAR]
        self.names[at : at + 1] = names
        if self.input.child:
            self.outputs[at : at + 1] = [self.outputs[at]] * len(names)
        else:
            self.stored[at : at + 1] = [STAR] * len(names)

    def opening(self, hidden: set[str], line: int) -> Opening | None:
        """Return how a star over this passes on columns that are not known."""
        stars: list[StarReading]
        if child := self.input.child:
            if not child.openings:
                return None
            stars = child.stars
        else:
            assert self.input.shape
            if not self.input.shape.others:
                return None
            stars = [StarReading(self.input.relation, self.input.shape, line)]
            self.input.scope.recorder.star_readings += stars

        def chance(name: str) -> Chance:
            return Chance.NONE if name in hidden or name in self.index else self.chance(name)

        return Opening(chance, partial(self._guess_through, [] if child else stars), stars)

    def _guess_through(self, stars: list[StarReading], name: str) -> Ref:
        for star in stars:
            star.guessed = True
        return self.guess(name)


def likeliest(chances: Sequence[Chance]) -> tuple[list[int], bool]:
    """Return the places of the best chances, and whether taking one is an assumption."""
    best = max(chances, default=Chance.NONE)
    places = [at for at, chance in enumerate(chances) if chance == best and best]
    rivals = sum(chance >= Chance.SOME for chance in chances)
    return places, best == Chance.SLIM or (best < Chance.SEEN and rivals > 1)


def passes_surely(scope: Scope, name: str) -> bool:
    """Say whether a column `name`, if `scope` has one, can come through only one of its stars."""
    seen = [star for star in scope.stars if star.shape.seen.get(name)]
    is_plain = len(scope.stars) <= 1 or len(seen) == 1 or scope.kind != "select"
    return is_plain and bool(scope.chance(name))


def guess(scope: Scope, name: str) -> Value:
    """Return the column `name` that a star of `scope` is taken to pass on."""
    if name in scope.guesses:
        return scope.guesses[name]
    value = scope.guesses[name] = scope.projection(name, "", scope.line)
    if scope.kind != "select":
        # Each branch of a set operation is taken to give it the same name.
        found = [opening for opening in scope.openings if opening.chance(name)]
        for operand, opening in enumerate(found, 1):
            ref = opening.guess(name)
            value.read(operand, ref.assuming(operand > 1))
        return value
    places, assumed = likeliest([opening.chance(name) for opening in scope.openings])
    if len(places) == 1:
        ref = scope.openings[places[0]].guess(name)
        value.read(1, ref.assuming(assumed))
    else:
        owners = " or ".join(star.relation for at in places for star in scope.openings[at].stars)
        reason = f"{name} could be a column of {owners or 'several inputs'}"
        scope.recorder.gap(scope.line, AMBIGUOUS_COLUMN, reason)
        value.read(1, Ref(None, name))
    return value


def listing(scope: Scope, keyword: str, refs: Sequence[Ref], sql: str, line: int) -> None:
    """Record a clause over `refs`, such as the columns of a DISTINCT."""
    clause = scope.clause(keyword, 0, f"SELECT {placeholders(len(refs)) or 1}", sql, line)
    for operand, ref in enumerate(refs, 1):
        clause.read(operand, ref)
