"""Statements that declare, set or return variables, and the queries that they hold."""

from collections.abc import Iterator
from dataclasses import dataclass

from .dynamic import Texts
from .families import family
from .tokens import (
    Tokens,
    at,
    find,
    inside,
    items,
    listed,
    match,
    name_end,
    skip,
    sql,
    unwrapped,
    variable_at,
)

_ASSIGN = ":=|=|DEFAULT"
_COMPOUND = "+|-|*|/|%|&|^?"
# In these dialects SELECT ... INTO never makes a table; in the others, not inside a block.
_INTO_VARIABLE = ("oracle", "mysql", "snowflake", "teradata")


@dataclass
class Piece:
    """A plain statement, and where its rows go if not to a table."""

    tokens: Tokens
    sets: tuple[str, ...] = ()
    returns: bool = False


def is_query(tokens: Tokens) -> bool:
    return bool(match(tokens, "(* SELECT|WITH|FROM|VALUES"))


def _is_assignment(tokens: Tokens, in_block: bool) -> bool:
    if match(tokens, "SELECT|VALUES|INSERT|UPDATE|DELETE|MERGE|WITH"):
        return False
    target = skip(tokens, ". <name>", skip(tokens, "<name> ()?"))
    return target > 0 and bool(match(tokens, ":=|=|[" if in_block else ":=", target))


class Variables:
    """Follows the variables of one script or routine body."""

    def __init__(self, dialect: str) -> None:
        self.kin = family(dialect)
        self.known: set[str] = set()
        self.declared: list[str] = []
        # Those whose value may come from a table.
        self.loaded: set[str] = set()
        self.cursors: dict[str, Tokens] = {}
        self.texts = Texts(dialect, self.loaded)

    def take_declared(self) -> list[str]:
        declared, self.declared = self.declared, []
        return declared

    def read(self, tokens: Tokens, declaring: bool, in_block: bool) -> Iterator[Piece]:
        """Yield the plain statements that `tokens` amounts to."""
        word = tokens[0].word
        if declaring:
            yield from self._declare(tokens)
        elif word == "DECLARE" and not match(tokens, "DECLARE GLOBAL|LOCAL TEMPORARY"):
            rest = tokens[skip(tokens, "DECLARE OR? REPLACE? VARIABLE?") :]
            several = self.kin == "tsql" and not match(rest, "_ CURSOR")
            for declaration in items(rest) if several else [rest]:
                yield from self._declare(declaration)
        elif word == "LET":
            yield from self._declare(tokens[1:])
        elif word == "SET" and not match(tokens, "SET SESSION|LOCAL? SEARCH_PATH|SCHEMA|CATALOG"):
            for assignment in items(tokens[skip(tokens, "SET VAR|VARIABLE?") :]):
                yield from self._assign(assignment)
        elif _is_assignment(tokens, in_block):
            yield from self._assign(tokens)
        elif word == "RETURN":
            yield from self._return(tokens)
        elif word == "OPEN":
            if (query := find(tokens, "FOR")) is not None:
                yield from self._cursor(variable_at(tokens, 1), tokens[query + 1 :])
        elif word == "FETCH":
            yield from self._fetch(tokens)
        else:
            yield self._without_targets(tokens, in_block)

    def loop(self, names: tuple[str, ...], source: Tokens) -> Iterator[Piece]:
        source = unwrapped(source)
        if is_query(source) or match(source, "EXECUTE|INSERT|UPDATE|DELETE"):
            yield self._load(source, names)
        elif query := self.cursors.get(variable_at(source, 0)):
            yield self._load(query, names)

    def _load(self, query: Tokens, names: tuple[str, ...]) -> Piece:
        self.fill(names)
        return Piece(query, names)

    def fill(self, names: tuple[str, ...]) -> None:
        """Note that a query gives these variables their values."""
        self.loaded.update(names)
        for name in names:
            self.texts.assign(name, [])

    def _note_text(self, name: str, assignment: Tokens, sign: int) -> None:
        is_local = name in self.known or (assignment[0].word[:1] == "@" and self.kin != "tsql")
        appended = assignment[:2] if at(assignment, sign - 1).word == "+" else []
        # A parameter also has the value that the caller gave it.
        self.texts.assign(name, [*appended, *assignment[sign + 1 :]] if is_local else [])

    def _cursor(self, name: str, query: Tokens) -> Iterator[Piece]:
        query = unwrapped(query[: find(query, "FOR UPDATE|READ")])
        if is_query(query):
            self.cursors[name] = query
            yield Piece(query, (name,))
        elif query and variable_at(query, 0) not in self.loaded:
            yield Piece(query if query[0].word == "EXECUTE" else sql("EXECUTE IMMEDIATE %", query))

    def _fetch(self, tokens: Tokens) -> Iterator[Piece]:
        into = find(tokens, "BULK|INTO")
        if into and (query := self.cursors.get(variable_at(tokens, into - 1))):
            targets = items(tokens[skip(tokens, "BULK? COLLECT? INTO", into) :])
            yield self._load(query, tuple(variable_at(target, 0) for target in targets))

    def _declare(self, tokens: Tokens) -> Iterator[Piece]:
        if not tokens or match(tokens, "TYPE|SUBTYPE|PRAGMA <name> IS|(|$"):
            return
        if match(tokens, "_ AS? TABLE ("):
            yield Piece(sql("CREATE TABLE % %", tokens[:1], tokens[skip(tokens, "_ AS? TABLE") :]))
            return
        if (cursor := find(tokens, "CURSOR")) is not None and (query := find(tokens, "FOR|IS")):
            if at(tokens, opening := max(cursor + 1, 2)).word == "(":
                self.declared += [variable_at(item, 0) for item in items(inside(tokens, opening))]
            yield from self._cursor(variable_at(tokens, int(cursor == 0)), tokens[query + 1 :])
            return
        names = [variable_at(tokens, 0)]
        while at(tokens, 2 * len(names) - 1).word == ",":
            names.append(variable_at(tokens, 2 * len(names)))
        self.declared += names
        self.known.update(names)
        if value := find(tokens, _ASSIGN):
            for name in names:
                self._note_text(name, tokens, value)
                yield from self._value((name,), tokens[value + 1 :])

    def _assign(self, tokens: Tokens) -> Iterator[Piece]:
        if not (sign := find(tokens, ":=|=")):
            return
        targets = items(inside(tokens, 0)) if tokens[0].word == "(" else [tokens]
        names = tuple(variable_at(target, 0) for target in targets)
        value = tokens[sign + 1 :]
        if at(value, 0).word == "CURSOR" and (query := find(value, "FOR")):
            yield from self._cursor(names[0], value[query + 1 :])
        else:
            for name in names:
                self._note_text(name, tokens, sign)
            yield from self._value(names, value)

    def _value(self, names: tuple[str, ...], value: Tokens) -> Iterator[Piece]:
        bare = unwrapped(value)
        if is_query(bare) and (bare[0].word != "(" or find(bare, "UNION|EXCEPT|INTERSECT")):
            self.cursors[names[0]] = bare  # Snowflake's RESULTSET
            yield self._load(bare, names)
        elif match(bare, "EXECUTE IMMEDIATE"):
            yield Piece(bare)
        elif self.texts.holds_data(value):
            self.loaded.update(names)
            yield Piece(sql("SELECT %", bare if len(names) > 1 else value), names)

    def _return(self, tokens: Tokens) -> Iterator[Piece]:
        if match(tokens, "RETURN QUERY"):
            yield Piece(unwrapped(tokens[2:]), returns=True)
        elif match(tokens, "RETURN TABLE ( _ )") and variable_at(tokens, 3) in self.cursors:
            yield Piece(self.cursors[variable_at(tokens, 3)], returns=True)
        elif is_query(tokens[1:]):
            yield Piece(unwrapped(tokens[1:]))

    def _without_targets(self, tokens: Tokens, in_block: bool) -> Piece:
        """Take INTO variable and @variable = ... out of a statement."""
        if not match(tokens, "(* SELECT|WITH|INSERT|UPDATE|DELETE|MERGE"):
            return Piece(tokens)
        verb = find(tokens, "SELECT|INSERT|UPDATE|DELETE|MERGE")
        if verb is None:
            return Piece(tokens)
        selects = tokens[verb].word == "SELECT"
        clause = verb if selects else find(tokens, "RETURNING|RETURN", verb)
        if clause is not None and (into := find(tokens, "INTO", clause)):
            return self._into(tokens, into, in_block or not selects, selects)
        if selects and self.kin in ("tsql", ""):
            return self._select_assignments(tokens, verb)
        return Piece(tokens)

    def _into(self, tokens: Tokens, into: int, in_block: bool, selects: bool) -> Piece:
        if match(tokens, "INTO OUTFILE|DUMPFILE", into):
            return Piece(tokens[:into] + tokens[find(tokens, "FROM", into) or len(tokens) :])
        first = skip(tokens, "INTO STRICT?", into)
        signed = at(tokens, first).word[:1] in ("@", ":") and self.kin != "postgres"
        scripted = (
            self.kin in _INTO_VARIABLE or in_block or variable_at(tokens, first) in self.known
        )
        makes_table = match(tokens, "TEMP|TEMPORARY|TABLE|UNLOGGED <name>", first) and not match(
            tokens, "_ FROM", first
        )
        if self.kin == "tsql" or makes_table or at(tokens, first).word[:1] == "#":
            return Piece(tokens)
        if not (signed or scripted):
            return Piece(tokens)
        names, end = [variable_at(tokens, first)], name_end(tokens, first)
        while at(tokens, end).word == ",":
            names.append(variable_at(tokens, end + 1))
            end = name_end(tokens, end + 1)
        start = into - 2 if match(tokens, "BULK COLLECT", max(into - 2, 0)) else into
        rest = tokens[:start] + tokens[end:]
        self.fill(tuple(names))
        return Piece(rest, tuple(names) if selects else ())

    def _select_assignments(self, tokens: Tokens, verb: int) -> Piece:
        first = skip(tokens, "TOP ()|_ PERCENT?", skip(tokens, "SELECT DISTINCT?", verb))
        if at(tokens, first).word[:1] != "@" or not match(tokens, f"_ {_COMPOUND} =", first):
            return Piece(tokens)
        end = find(tokens, "FROM|WHERE", first) or len(tokens)
        outputs = items(tokens[first:end])
        values = [output[skip(output, f"_ {_COMPOUND} =") :] for output in outputs]
        names = tuple(variable_at(output, 0) for output in outputs)
        query = sql("% % %", tokens[:first], listed(values), tokens[end:])
        if end < len(tokens):
            return self._load(query, names)
        for name, output, value in zip(names, outputs, values, strict=True):
            self._note_text(name, output, len(output) - len(value) - 1)
        self.loaded.update(names)
        return Piece(query, names)
