"""Hand a program that uses the rest of Soufflé's language (records, components…) to Soufflé.

Such a program is not parsed here, only scanned for the library relations that it names.
"""

import csv
import io
import json
import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import duckdb

from ...errors import KonstructError
from ..engines.printer import identifier, value_text
from ..engines.souffle import MAIN, Session, session
from ..errors import DatalogError
from ..evaluation import stored_tables
from ..language.strata import needed_for
from ..language.syntax import FLOAT, NUMBER, SYMBOL, Value
from ..language.syntax_errors import place_at
from ..language.types import Types
from ..library import library
from ..limits import Limits
from .answers import Answer, Store, Table, Want

_TOKEN = re.compile(r'//[^\n]*|/\*[\s\S]*?\*/|("(?:\\.|[^"\\])*"|\.?[\w?]+|\S)')
_OUTPUT = re.compile(r'^\s*IO (\S+) \((.*operation="output".*)\)$', re.MULTILINE)
_WANTS: dict[str, Want] = {"Column": "column", "Relation": "relation", "Node": "any"}
_KINDS = {"i": NUMBER, "u": "unsigned", "f": FLOAT}
_READERS: dict[str, Callable[[str], Value]] = {NUMBER: int, "unsigned": int, FLOAT: float}
_NOTE = (
    "This program went to Soufflé as written. Only names that stand directly in a library atom "
    "were resolved."
)


def run_natively(
    text: str,
    path: Path,
    open_store: Callable[[], Store],
    fact_folder: Path,
    output_folder: Path | None,
    limits: Limits,
) -> Answer:
    tokens = [token for token in _TOKEN.finditer(text) if token[1]]
    words = [token[0] for token in tokens]
    declared = set(_listed_after(words, ".decl"))
    applied = {word for word, following in pairwise(words) if following == "("}
    named = applied | {*_listed_after(words, ".output")}
    used = sorted((named & library().relations.keys()) - declared)
    store = open_store() if used else None
    if store:
        text = _with_ids(text, str(path), tokens, used, store)
    answer = Answer({}, [_NOTE] if store else [], frozenset(used), store=store)
    with (
        store.connection.cursor() if store else duckdb.connect() as connection,
        session(connection) as souffle,
    ):
        souffle.lines.append(text)
        _add_library(souffle, used, set(_listed_after(words, ".type")))
        outputs = (output_folder or souffle.folder).absolute()
        outputs.mkdir(parents=True, exist_ok=True)
        options = [f"-F{fact_folder.absolute()}", f"-D{outputs}", f"-I{path.parent.absolute()}"]
        try:
            plan = souffle.execute(limits, [*options, "--show=transformed-ram"])
            files = {}
            for name, settings in _OUTPUT.findall(plan):
                answer.tables[name] = _described(name, settings)
                files[name] = souffle.directive("output", name)
            answer.notes += souffle.execute(limits, options).splitlines()
        except DatalogError as error:
            raise type(error)(str(error).replace(MAIN, str(path))) from None
        for name, file in files.items():
            _fill(answer.tables[name], file)
    return answer


def _listed_after(words: list[str], directive: str) -> list[str]:
    names = []
    for index in (i for i, word in enumerate(words) if word == directive):
        names += words[index + 1 : index + 2]
        while words[index + 2 : index + 3] == [","]:
            index += 2
            names += words[index + 1 : index + 2]
    return names


def _with_ids(
    text: str, file: str, tokens: list[re.Match[str]], used: list[str], store: Store
) -> str:
    """`text` with an id for each name that is a whole argument of a library atom."""
    # For each open bracket, the word before it and the position of the current argument.
    open_brackets: list[tuple[str, int]] = []
    pieces, copied = [], 0
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token[0] in ("(", "[", "{"):
            open_brackets.append((before[0], 0))
        elif token[0] in (")", "]", "}") and open_brackets:
            open_brackets.pop()
        elif token[0] == "," and open_brackets:
            relation, position = open_brackets.pop()
            open_brackets.append((relation, position + 1))
        elif token[0][0] == '"' and open_brackets and before[0] in "(," and after[0] in ",)":
            relation, position = open_brackets[-1]
            attributes = library().relations[relation].attributes if relation in used else ()
            if position < len(attributes) and attributes[position].type in _WANTS:
                try:
                    name = store.resolve(token[0][1:-1], _WANTS[attributes[position].type])
                except KonstructError as error:
                    place = place_at(text, file, token.start(), len(token[0]))
                    raise DatalogError(str(error), place) from None
                pieces += [text[copied : token.start()], value_text(name)]
                copied = token.end()
    return "".join([*pieces, text[copied:]])


def _add_library(souffle: Session, used: list[str], own_types: set[str]) -> None:
    """The `used` relations under their own names, and what derives them under other names."""
    needed = needed_for(library(), used)
    souffle.add(needed, stored_tables(needed))
    types = Types(needed.types)
    for name, each in needed.types.items():
        if name not in own_types:
            souffle.lines.append(
                f".type {name} = {min(types.kinds(types.members(name, each.place)))}"
            )
    for name in used:
        attributes = needed.relations[name].attributes
        variables = ", ".join(each.name for each in attributes)
        souffle.lines += [
            f".decl {name}({', '.join(f'{each.name}: {each.kind}' for each in attributes)})",
            f"{name}({variables}) :- {identifier(name)}({variables}).",
        ]


def _described(name: str, settings: str) -> Table:
    """An empty table, from the settings that Soufflé's plan shows for an output."""

    def setting(key: str, part: str) -> list[str]:
        found = re.search(rf'\b{key}=("(?:\\.|[^"\\])*")', settings)
        values: list[str] = json.loads(json.loads(found[1]))["relation"][part] if found else []
        return values

    kinds = [_KINDS.get(each[0], SYMBOL) for each in setting("types", "types")]
    return Table(name, setting("params", "params"), kinds, [])


def _fill(table: Table, file: Path) -> None:
    readers = [_READERS.get(kind, lambda text: text.replace('\\"', '"')) for kind in table.kinds]
    try:
        records = csv.reader(io.StringIO(file.read_bytes().decode(), newline=""))
        table.rows = sorted(
            tuple(read(field) for read, field in zip(readers, record, strict=False))
            for record in records
        )
    except (UnicodeDecodeError, csv.Error) as error:
        raise DatalogError(f"Soufflé's rows for `{table.name}` cannot be read: {error}.") from None
