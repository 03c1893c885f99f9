"""Coarse tokens, and a small pattern language over them.

A pattern is a row of steps with spaces between them. A step is a word or a symbol, several with
`|` between them, or one of:

    ()      a group in parentheses        <name>  a dotted name
    _       any one token                 <text>  a string
    $       the end                       ...     everything that is left

A step that ends in `?` may be absent, and one that ends in `*` may repeat. Nothing backtracks.
"""

import re
from collections.abc import Container, Iterator, Sequence
from enum import Enum, auto
from functools import cache
from typing import NamedTuple


class Kind(Enum):
    WORD = auto()  # numbers and variables (@x, :x) too
    QUOTED = auto()  # a quoted name
    PLACEHOLDER = auto()  # a name or value that is filled in later, such as {schema}_raw
    STRING = auto()
    SYMBOL = auto()
    BATCH = auto()  # the end of a batch or a cell
    UNCLOSED = auto()  # a quote or comment that never ends


class Token(NamedTuple):
    kind: Kind
    text: str
    # A word in upper case, or a symbol. Empty for other kinds, so that they match no keyword.
    word: str
    # 0 for a token that is not in the text.
    line: int = 0
    spaced: bool = True


Tokens = list[Token]
NAME_KINDS = (Kind.WORD, Kind.QUOTED, Kind.PLACEHOLDER)
NOTHING = Token(Kind.BATCH, "", "")
_WILDCARDS = ("()", "<name>", "<text>", "_", "...")
_STRING = re.compile(r"\w*(\$\w*\$|'''(?!')(?=.*'''$)|\"\"\"|['\"])(.*)\1", re.S)


def at(tokens: Sequence[Token], index: int) -> Token:
    return tokens[index] if 0 <= index < len(tokens) else NOTHING


def words(text: str) -> Tokens:
    """Make tokens of a text that has spaces between them."""
    return [Token(Kind.WORD if w[0].isalnum() else Kind.SYMBOL, w, w.upper()) for w in text.split()]


def keywords(text: str) -> frozenset[str]:
    return frozenset(text.split())


def group_end(tokens: Sequence[Token], start: int) -> int:
    """Return the index after the parenthesis that closes the one at `start`."""
    depth = 0
    for index in range(start, len(tokens)):
        word = tokens[index].word
        depth += (word == "(") - (word == ")")
        if depth == 0:
            return index + 1
        if word == ";" or tokens[index].kind is Kind.BATCH:
            return index
    return len(tokens)


def name_end(tokens: Sequence[Token], start: int) -> int:
    """Return the index after the dotted name at `start`, or `start` if there is none."""
    end = start
    while at(tokens, end).kind in NAME_KINDS:
        end += 1
        step = end
        while at(tokens, step).word == ".":
            step += 1
        # BigQuery project names hold dashes.
        if at(tokens, end).word == "-" and not (tokens[end].spaced or at(tokens, end + 1).spaced):
            step += 1
        if step == end or at(tokens, step).kind not in NAME_KINDS:
            break
        end = step
    return end


def name_at(tokens: Sequence[Token], start: int) -> str:
    """Return the dotted name at `start`, in lower case and without quotes."""
    parts = tokens[start : name_end(tokens, start)]
    name = "".join(t.text[1:-1] if t.kind is Kind.QUOTED else t.text for t in parts)
    return name.lower().replace("..", ".")


def variable_at(tokens: Sequence[Token], start: int) -> str:
    return name_at(tokens, start).lstrip("@:$")


def string_value(token: Token) -> str:
    found = _STRING.fullmatch(token.text)
    if not found:
        return token.text
    quote, value = found.groups()
    return value.replace(quote * 2, quote) if len(quote) == 1 else value


@cache
def _steps(pattern: str) -> list[tuple[frozenset[str], str]]:
    steps = []
    for step in pattern.split():
        repeat = step[-1] if len(step) > 1 and step[-1] in "?*" else ""
        steps.append((frozenset(step.removesuffix(repeat).split("|")), repeat))
    return steps


def _step_end(tokens: Sequence[Token], index: int, choices: frozenset[str]) -> int | None:
    if "..." in choices:
        return len(tokens)
    if not 0 <= index < len(tokens):
        return index if "$" in choices else None
    token = tokens[index]
    if token.word in choices or "_" in choices:
        return index + 1
    if token.word == "(" and "()" in choices:
        return group_end(tokens, index)
    if token.kind is Kind.STRING and "<text>" in choices:
        return index + 1
    if token.kind in NAME_KINDS and "<name>" in choices:
        return name_end(tokens, index)
    return None


def match(tokens: Sequence[Token], pattern: str, start: int = 0) -> int:
    """Return the index after `pattern` if it stands at `start`, or else 0."""
    index = start
    for choices, repeat in _steps(pattern):
        end = _step_end(tokens, index, choices)
        if end is None and not repeat:
            return 0
        while end is not None and end > index:
            index = end
            end = _step_end(tokens, index, choices) if repeat == "*" else None
    return index


def skip(tokens: Sequence[Token], pattern: str, start: int = 0) -> int:
    """Return the index after `pattern` if it stands at `start`, or else `start`."""
    return match(tokens, pattern, start) or start


def outermost(tokens: Sequence[Token], start: int = 0) -> Iterator[int]:
    """Yield the indexes that are in no brackets and no CASE, up to the end of the statement."""
    depth = cases = 0
    for index in range(start, len(tokens)):
        token = tokens[index]
        word = token.word
        if word == ";" or token.kind is Kind.BATCH:
            return
        qualified = index > start and tokens[index - 1].word == "."
        if depth == cases == 0 and not qualified:
            yield index
        if word in ("(", "[", "{"):
            depth += 1
        elif word in (")", "]", "}"):
            depth = max(depth - 1, 0)
        elif depth == 0 and not qualified:
            cases += (word == "CASE") - (word == "END" and cases > 0)


def find(tokens: Sequence[Token], pattern: str, start: int = 0) -> int | None:
    """Return where `pattern` first stands among the outermost tokens of a statement."""
    first, repeat = _steps(pattern)[0]
    anywhere = repeat or not first.isdisjoint(_WILDCARDS)
    places = (i for i in outermost(tokens, start) if anywhere or tokens[i].word in first)
    return next((i for i in places if match(tokens, pattern, i)), None)


def holds(tokens: Sequence[Token], wanted: Container[str]) -> bool:
    return any(token.word in wanted for token in tokens)


def items(tokens: Tokens) -> list[Tokens]:
    """Split a list at its outermost commas."""
    found, start, angles = [], 0, 0
    for index in outermost(tokens):
        word = tokens[index].word
        if word == "<" and at(tokens, index - 1).word in ("STRUCT", "ARRAY", "MAP"):
            angles += 1
        elif word == ">" and angles:
            angles -= 1
        elif word == "," and not angles:
            found.append(tokens[start:index])
            start = index + 1
    return [item for item in (*found, tokens[start:]) if item]


def inside(tokens: Tokens, start: int) -> Tokens:
    """Return what the parentheses at `start` hold."""
    return tokens[start + 1 : group_end(tokens, start) - 1]


def unwrapped(tokens: Tokens) -> Tokens:
    if at(tokens, 0).word == "(" and group_end(tokens, 0) == len(tokens):
        return tokens[1:-1]
    return tokens


def listed(parts: Sequence[Tokens]) -> Tokens:
    return [token for part in parts for token in (*words(","), *part)][1:]


def dotted(part: Tokens) -> Tokens:
    return [token._replace(spaced=False) for token in (*words("."), *part)]


def sql(template: str, *parts: Tokens) -> Tokens:
    """Make a statement of `template`, with one of `parts` in the place of each `%`."""
    first, *rest = template.split("%")
    tokens = words(first)
    for part, after in zip(parts, rest, strict=True):
        tokens += [token._replace(spaced=True) for token in part[:1]] + part[1:] + words(after)
    return tokens


def render(tokens: Sequence[Token], first_line: int) -> str:
    """Write tokens as text whose first line is `first_line`, each on the line that it came from."""
    pieces, line, made_up = [], first_line, False
    for token in tokens:
        if token.line > line:
            pieces.append("\n" * (token.line - line))
            line = token.line
        elif token.spaced or made_up:
            pieces.append(" ")
        pieces.append(token.text)
        line += token.text.count("\n")
        made_up = not token.line and token.spaced
    return "".join(pieces)
