"""SQL that a script holds as text, as far as its strings spell it out.

A part that is known only at run time becomes a placeholder, or a string where it is a value.
"""

import re
from collections.abc import Collection, Iterator
from itertools import count
from typing import NamedTuple

from .families import family, grammar
from .tokens import (
    Kind,
    Token,
    Tokens,
    at,
    find,
    group_end,
    inside,
    items,
    match,
    name_at,
    name_end,
    outermost,
    skip,
    string_value,
    unwrapped,
    variable_at,
)

MAX_CHARACTERS = 200_000
MAX_ALTERNATIVES = 16

_OWNER = "\0"
_SPECIFIER = re.compile(r"%(?:(\d{1,3})\$)?-?\d*([%a-zA-Z])")
_NUMBERED = re.compile(r"(?<=[\s(,=<>]):(\d+)\b")
_ESCAPES = {"n": "\n", "t": "\t", "r": ""}
_WHITESPACE = {"9": "\t", "10": "\n", "13": ""}
_AS_NAME = ("QUOTE_IDENT", "QUOTENAME")
_AS_VALUE = ("QUOTE_LITERAL", "QUOTE_NULLABLE", "QUOTE")
_AFTER_TEXT = "INTO|USING|BULK|RETURNING"


class Text(NamedTuple):
    sql: str
    # That of its first string; 0 when it has none, and so says nothing.
    line: int = 0
    # A value that a query loaded goes into it.
    holds_data: bool = False

    def within(self, routine: str) -> str:
        """Return the SQL. Placeholders bear the routine's name, as others' variables are others."""
        name = re.sub(r"\W", "", routine.rpartition(".")[2])
        return _NUMBERED.sub(r":p\1", self.sql).replace(_OWNER, f"{name}_" if name else "")


UNKNOWN = Text("")


def executed(tokens: Tokens, kin: str) -> Tokens:
    """Return the expression whose text a statement runs."""
    if start := match(tokens, "PREPARE _ FROM") or match(tokens, "EXECUTE IMMEDIATE"):
        return tokens[start : find(tokens, _AFTER_TEXT, start)]
    if not match(tokens, "EXEC|EXECUTE"):
        return []
    callee = skip(tokens, "_ =", 1)
    if name_at(tokens, callee).endswith("sp_executesql"):
        first = next(iter(items(tokens[name_end(tokens, callee) :])), [])
        return first[skip(first, "_ =") :]
    if kin == "tsql":
        return inside(tokens, 1) if match(tokens, "_ () $") else []
    return tokens[1 : find(tokens, _AFTER_TEXT)] if kin in ("postgres", "") else []


def bound_variables(tokens: Tokens) -> tuple[tuple[str, ...], Tokens]:
    """Return the variables that an EXECUTE fills, and the values that it passes to its text."""
    into, using = find(tokens, "INTO"), find(tokens, "USING|,")
    if into:
        targets = tokens[skip(tokens, "INTO STRICT?", into) : find(tokens, "USING", into)]
        using = find(tokens, "USING")
        filled = [variable_at(target, 0) for target in items(targets)]
    else:
        outputs = (index for index, token in enumerate(tokens) if token.word in ("OUT", "OUTPUT"))
        filled = [variable_at(tokens, index - 1) for index in outputs]
    return tuple(filled), tokens[using:] if using else []


class Texts:
    """Follows the texts that variables are given."""

    def __init__(self, dialect: str, loaded: Collection[str]) -> None:
        self._dialect = dialect
        self._loaded = loaded
        # Each assignment may be in a branch of its own, so it adds to those before it.
        self._held: dict[str, list[Text]] = {}
        # Those that were run since their last assignment, which the next one replaces.
        self._spent: set[str] = set()

    def forget(self) -> None:
        self._held.clear()

    def assign(self, name: str, value: Tokens) -> None:
        """Note an assignment. With no `value`, the variable is given something unknown."""
        held = self._held.get(name, [])
        if any(_variable(token) == name for token in value):
            new = []
            for old in held or [UNKNOWN]:
                self._held[name] = [old]
                new.append(self._spell(value))
        else:
            new = [*([] if name in self._spent else held), self._spell(value)]
        new = list(dict.fromkeys(new))
        self._held[name] = new if len(new) <= MAX_ALTERNATIVES else [UNKNOWN]
        self._spent.discard(name)

    def run(self, value: Tokens) -> list[Text]:
        """Return the texts that `value` may be when it is run."""
        value = unwrapped(value)
        found = self._held.get(_variable(value[0])) if len(value) == 1 else None
        self._spent.update(map(_variable, value))
        return found or [self._spell(value)]

    def holds_data(self, value: Tokens) -> bool:
        return any(token.word == "SELECT" or _variable(token) in self._loaded for token in value)

    def _spell(self, value: Tokens, depth: int = 0) -> Text:
        parts = [self._part(part, depth) for part in self._joined(unwrapped(value))]
        return _concatenated(parts)

    def _joined(self, value: Tokens) -> Iterator[Tokens]:
        operator = "+" if family(self._dialect) == "tsql" else "||"
        start = 0
        for index in outermost(value):
            end = index + len(operator)
            if [token.word for token in value[index:end]] == list(operator):
                yield value[start:index]
                start = end
        yield value[start:]

    def _part(self, part: Tokens, depth: int) -> Text:
        part = part[: -2 if match(part, ":: TEXT|VARCHAR $", max(len(part) - 2, 0)) else None]
        if part and all(token.kind is Kind.STRING for token in part):
            return Text("".join(map(self._unquoted, part)), part[0].line)
        held = self._held.get(_variable(part[0]), []) if len(part) == 1 else []
        if len(held) == 1 and held[0].line:
            return held[0]
        is_call = at(part, 1).word == "(" and group_end(part, 1) == len(part)
        if is_call and depth < 20 and (arguments := items(inside(part, 1))):
            function = part[0].word
            if function in ("CHR", "CHAR", "NCHAR") and part[2].word in _WHITESPACE:
                return Text(_WHITESPACE[part[2].word])
            texts = [self._spell(argument, depth + 1) for argument in arguments]
            if function == "CONCAT":
                return _concatenated(texts)
            if function == "FORMAT" and texts[0].line and family(self._dialect) != "tsql":
                return _formatted(texts[0], texts[1:])
            if function in (*_AS_NAME, *_AS_VALUE) and len(texts) == 1:
                return texts[0] if function in _AS_NAME else _as_value(texts[0])
        words = (re.sub(r"\W", "", token.text) for token in part[:5] if token.kind is Kind.WORD)
        name = "_".join(words).lower()
        name = name if name[:1].isalpha() or name[:1] == "_" else f"value{name}"
        return Text(f"{{{_OWNER}{name}}}", 0, self.holds_data(part))

    def _unquoted(self, token: Token) -> str:
        text, prefix = string_value(token), token.text[:2].lower()
        if prefix in ("q'", "nq"):
            return text[1:-1]
        escapes = "\\" in grammar(self._dialect).tokenizer_class.STRING_ESCAPES
        if prefix == "e'" or (escapes and prefix[0] in "'\""):
            return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), text)
        return text


def _variable(token: Token) -> str:
    return variable_at([token], 0) if token.kind is Kind.WORD else ""


def _concatenated(parts: list[Text]) -> Text:
    if sum(len(part.sql) for part in parts) > MAX_CHARACTERS:
        return UNKNOWN
    line = next((part.line for part in parts if part.line), 0)
    return Text("".join(part.sql for part in parts), line, any(part.holds_data for part in parts))


def _as_value(text: Text) -> Text:
    quoted = text.sql.replace(_OWNER, "").replace("'", "''")
    return text._replace(sql=f"'{quoted}'")


def _formatted(template: Text, arguments: list[Text]) -> Text:
    """Fill in Postgres's or BigQuery's FORMAT."""
    parts, start, numbers = [], 0, count(1)
    for found in _SPECIFIER.finditer(template.sql):
        parts.append(template._replace(sql=template.sql[start : found.start()]))
        start = found.end()
        if found[2] == "%":
            parts.append(Text("%"))
            continue
        numbers = count(int(found[1])) if found[1] else numbers
        if not 0 < (number := next(numbers)) <= len(arguments):
            return UNKNOWN
        argument = arguments[number - 1]
        parts.append(_as_value(argument) if found[2] in "LT" else argument)
    return _concatenated([*parts, template._replace(sql=template.sql[start:])])
