"""Looks a name up, as SQL does: in the innermost query first."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ..catalog import STAR, Chance
from ..causes import AMBIGUOUS_COLUMN, MISSING_COLUMN
from ..outline.model import Name, Query, Usage
from .bindings import Binding, likeliest
from .fields import field_of, row_of
from .graph import Ref, Scope, Value

# Functions that take a whole row, so that an argument named like a table is that table.
_ROW_FUNCTIONS = {
    *("to_json", "to_jsonb", "row_to_json", "json_format", "hstore"),
    *("array_agg", "any_value", "json_agg", "jsonb_agg", "j_s_o_n_array_agg", "json_array_agg"),
}


@dataclass
class Cte:
    scope: Scope
    columns: tuple[str, ...]
    # Its own query is still being bound, so a reference to it is recursive.
    unfinished: bool = False


@dataclass
class Import:
    """A CTE that is all of a table whose columns are known. Its readers scan the table."""

    relation: str
    line: int
    is_read: bool = False


Ctes = dict[str, Cte | Import]


@dataclass(eq=False)
class Frame:
    """The names that one query can see."""

    scope: Scope
    outer: Frame | None
    ctes: Ctes
    bind_query: Callable[[Query, Frame | None, Ctes], Scope]
    bindings: list[Binding] = field(default_factory=list)
    # The columns that USING has merged, and the join at which each was.
    merged: dict[str, Ref] = field(default_factory=dict)
    joins_using: dict[Binding, list[str]] = field(default_factory=dict)
    # The select list's names. Each is bound when it is first needed.
    aliases: dict[str, Callable[[], Value | None]] = field(default_factory=dict)
    # ClickHouse's `WITH expression AS name`.
    named: dict[str, Callable[[], Value | None]] = field(default_factory=dict)
    grouped: set[str] = field(default_factory=set)
    clause: str = "FROM"

    def enclosing(self) -> Iterator[Frame]:
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.outer

    def binding(self, qualifier: tuple[str, ...]) -> Binding | None:
        """Return the entry of this FROM that `qualifier` names."""
        named = [binding for binding in self.bindings if binding.alias == qualifier[-1]]
        if len(qualifier) == 1 and named:
            return named[0]
        written = "." + ".".join(qualifier)
        for binding in named or self.bindings:
            relation = f".{binding.input.relation}"
            if relation.endswith(written) or (named and written.endswith(relation)):
                return binding
        return None

    def resolve(self, name: Name, usage: Usage) -> Ref:
        parts, line = name.parts, name.line
        if len(parts) == 1:
            is_alias = self.named or parts[0] in self.aliases
            ref = None if is_alias else self.column(parts[0], line)
        else:
            ref = self._plainly_qualified(parts, line) or self._qualified(parts, line)
        if ref:
            return ref
        rules = self.scope.recorder.rules
        may_be_struct = rules.dotted_fields or len(parts) == 1
        if ref := self._unqualified(name, usage, may_guess=may_be_struct and not usage.guessed):
            return field_of(self.scope, ref, parts[1:], line)
        written = ".".join(parts)
        is_string = name.quoted and self.scope.recorder.script.dialect == "sqlite"
        if not (usage.guessed or is_string or _is_pseudo(parts, rules.pseudo_columns)):
            self._missing(written, self.bindings if len(parts) == 1 else [], line)
            return Ref(None, written)
        return Ref(None, self.scope.projection("", written, line))

    def _missing(self, name: str, searched: list[Binding], line: int) -> None:
        recorder = self.scope.recorder
        places = " or ".join(dict.fromkeys(binding.label for binding in searched))
        recorder.gap(line, MISSING_COLUMN, f"{name} is not a column of {places or 'any input'}")
        for relation in sorted({r for binding in searched for r in _stored_behind(binding)}):
            recorder.add("missing_read", recorder.id, relation, name, recorder.line(line))

    def _plainly_qualified(self, parts: tuple[str, ...], line: int) -> Ref | None:
        for binding in self.bindings if len(parts) == 2 else ():
            if binding.alias == parts[0]:
                return binding.named(parts[1], line) if parts[1] in binding.index else None
        return None

    def _qualified(self, parts: tuple[str, ...], line: int) -> Ref | None:
        lacking = None
        for frame in self.enclosing():
            for size in range(min(len(parts) - 1, 4), 0, -1):
                if binding := frame.binding(parts[:size]):
                    if ref := binding.find(parts[size]):
                        return field_of(self.scope, ref, parts[size + 1 :], line)
                    lacking = lacking or (binding, parts[size])
        if lacking is None or any(
            parts[0] in b.index for f in self.enclosing() for b in f.bindings
        ):
            return None
        binding, column = lacking
        if column in self.scope.recorder.rules.pseudo_columns:
            return Ref(None, self.scope.projection("", column, line))
        self._missing(column, [binding], line)
        return Ref(None, ".".join(parts))

    def _unqualified(self, name: Name, usage: Usage, may_guess: bool) -> Ref | None:
        word, line = name.parts[0], name.line
        is_pseudo = _is_pseudo(name.parts, self.scope.recorder.rules.pseudo_columns)
        may_guess = (may_guess or usage.guessed) and (name.quoted or not is_pseudo)
        frames = list(self.enclosing())
        for depth, frame in enumerate(frames):
            if ref := frame._known(word, usage, line):
                return ref
            if len(name.parts) == 1 and (ref := frame._whole_row(word, usage, line, self.scope)):
                return ref
            if may_guess and frame._chance(word) >= Chance.SOME:
                return frame._guess(word, frames[depth + 1 :], line, usage)
        for frame in frames:
            # No dialect's rule is left to apply, and the query presumably runs.
            if (alias := frame.aliases.get(word)) and (value := alias()):
                return Ref(None, value)
            if may_guess and not usage.guessed and frame._chance(word):
                return frame._guess(word, [], line, usage)
        return None

    def _known(self, word: str, usage: Usage, line: int) -> Ref | None:
        """Return the column or alias `word` of this query, if it surely has one."""
        rules = self.scope.recorder.rules
        alias = self.aliases.get(word) if self.clause in rules.aliases_in else None
        aliases_first = self.clause in rules.aliases_first_in or (
            self.clause == "HAVING" and word not in self.grouped
        )
        # Only ClickHouse lets an alias hide a column inside an aggregate.
        hides = aliases_first and (not usage.aggregate or "SELECT" in rules.aliases_first_in)
        first = (alias if hides else None) or self.named.get(word)
        if first and (value := first()):
            return Ref(None, value)
        if ref := self.column(word, line):
            return ref
        chance = self._chance(word)
        if alias and chance < Chance.SEEN and (value := alias()):
            is_aggregate = bool(value.expr and value.expr.aggregates)
            if not (is_aggregate and (usage.aggregate or self.clause in ("WHERE", "GROUP BY"))):
                return Ref(
                    None, value, chance >= Chance.SOME and self.clause in ("SELECT", "WHERE")
                )
        return None

    def column(self, word: str, line: int) -> Ref | None:
        """Return the known column `word` of the FROM."""
        if word in self.merged:
            return self.merged[word]
        owners = self.bindings
        if len(owners) == 1:
            return owners[0].named(word, line) if word in owners[0].index else None
        owners = [binding for binding in owners if word in binding.index]
        if len(owners) > 1:
            # An unnested element hides the array that it is named after.
            elements = [b for b in owners if b.is_function]
            owners = elements[-1:] if len(elements) == 1 else owners
        if not owners:
            return None
        ref = owners[0].named(word, line)
        if len(owners) > 1 and self.scope.recorder.script.dialect != "clickhouse":
            places = " and ".join(binding.label for binding in owners)
            reason = f"{word} is a column of {places}; the first is taken"
            self.scope.recorder.gap(line, AMBIGUOUS_COLUMN, reason)
            return ref.assuming()
        return ref

    def _chance(self, word: str) -> Chance:
        return max((binding.chance(word) for binding in self.bindings), default=Chance.NONE)

    def _guess(self, word: str, outer: list[Frame], line: int, usage: Usage) -> Ref:
        recorder = self.scope.recorder
        chances = [binding.chance(word) for binding in self.bindings]
        places, assumed = likeliest(chances)
        if len(places) > 1:
            owners = " or ".join(dict.fromkeys(self.bindings[at].label for at in places))
            recorder.gap(line, AMBIGUOUS_COLUMN, f"{word} could be a column of {owners}")
            return Ref(None, word)
        owner = self.bindings[places[0]]
        # `(SELECT value FROM UNNEST(params) WHERE key = 'x')` is too common to doubt.
        doubt = Chance.SEEN if owner.is_function else Chance.SOME
        rivals = [
            binding.label
            for frame in outer
            for binding in frame.bindings
            if word in binding.index or binding.chance(word) >= doubt
            # A table that the subquery reads again has the column in both places, or in neither.
            if not binding.input.relation or binding.input.relation != owner.input.relation
        ]
        # So is `WHERE t > (SELECT MAX(t) FROM this)`, and a WHERE cannot aggregate its own rows.
        is_mark = usage.aggregate and owner.input.relation == recorder.target
        if (
            rivals
            and chances[places[0]] < Chance.SEEN
            and not (is_mark and outer[0].clause == "WHERE")
        ):
            assumed = True
            reason = (
                f"{word} is taken to be a column of {owner.label}, "
                f"but could be the outer query's, from {' or '.join(dict.fromkeys(rivals))}"
            )
            recorder.gap(line, AMBIGUOUS_COLUMN, reason)
        return owner.guess(word).assuming(assumed or usage.guessed)

    def _whole_row(self, word: str, usage: Usage, line: int, reader: Scope) -> Ref | None:
        binding = next((binding for binding in self.bindings if binding.alias == word), None)
        if not binding or not self.scope.recorder.rules.whole_rows:
            return None
        chance = self._chance(word)
        takes_rows = bool(usage.reads) or not _ROW_FUNCTIONS.isdisjoint(usage.functions[-1:])
        if chance == Chance.SEEN or (chance >= Chance.SOME and not takes_rows and len(word) > 2):
            return None
        if len(binding.names) == 1 and binding.is_function:
            return binding.ref(0)
        if STAR in binding.index and usage.reads:
            key = usage.reads.partition(".")[0]
            if found := binding.find(key):
                return row_of(reader, [(key, found)], line)
        binding.opening(set(), line)
        return row_of(reader, [(n, binding.ref(at)) for at, n in enumerate(binding.names)], line)


def _is_pseudo(parts: tuple[str, ...], pseudo_columns: frozenset[str]) -> bool:
    if len(parts) > 1:
        return parts[-1] in ("nextval", "currval")
    return parts[0] in pseudo_columns or parts[0].startswith("metadata$")


def _stored_behind(binding: Binding) -> set[str]:
    """Return the relation that `binding` is, or that it passes on whole with a star."""
    source = binding.input
    while source.child and len(source.child.inputs) == 1 and not source.loops:
        if any(output.source is None for output in source.child.outputs):
            return set()
        source = source.child.inputs[0]
    return {source.relation} - {""}
