"""Catch a misspelt word, such as a kind of edge or a tag, before it gives an empty answer."""

from collections.abc import Iterator

from duckdb import DuckDBPyConnection

from ..engines.tables import literal, quoted
from ..errors import DatalogError, did_you_mean
from ..language.syntax import Constant, Constraint, Declaration, Program, Variable, atoms, walk
from .names import Names

_MAX_CANDIDATES = 2000


def _words(program: Program) -> Iterator[tuple[Declaration, int, Constant]]:
    """Each text constant that the program's own rules look for in a library relation."""
    for rule in program.rules:
        if program.relations[rule.head.relation].in_library:
            continue
        compared = [
            (side.name, other)
            for node in walk(rule.body)
            if isinstance(node, Constraint) and node.operator in ("=", "!=")
            for side, other in ((node.left, node.right), (node.right, node.left))
            if isinstance(side, Variable)
        ]
        for atom in atoms(rule.body):
            declaration = program.relations[atom.relation]
            for index, term in enumerate(atom.arguments if declaration.in_library else ()):
                name = term.name if isinstance(term, Variable) else None
                for word in [term, *(other for each, other in compared if each == name)]:
                    if isinstance(word, Constant) and isinstance(word.value, str):
                        yield declaration, index, word


def refuse_impossible_words(program: Program) -> None:
    """`@values kind a b` in a doc comment lists all that the attribute `kind` can be."""
    for declaration, index, word in _words(program):
        attribute, *values = declaration.tags.get("values", "").split() or [""]
        if attribute == declaration.columns[index] and word.value not in values:
            raise DatalogError(
                f'`{attribute}` of `{declaration.name}` is never "{word.value}". '
                f"It is one of {', '.join(values)}.",
                word.place,
            )


def unmatched_words(connection: DuckDBPyConnection, program: Program, names: Names) -> list[str]:
    """A note for each word that no row of this build has."""
    notes = {}
    for declaration, index, word in _words(program):
        attribute = declaration.columns[index]
        is_listed = declaration.tags.get("values", "").startswith(f"{attribute} ")
        if not declaration.table or is_listed or names.holds_name(declaration.name, index):
            continue
        table, column = quoted(declaration.table), quoted(attribute)
        if not connection.execute(
            f"FROM {table} WHERE {column} = {literal(word.value)} LIMIT 1"
        ).fetchall():
            known = connection.execute(
                f"SELECT DISTINCT {column} FROM {table} ORDER BY 1 LIMIT {_MAX_CANDIDATES}"
            ).fetchall()
            notes[table, column, word.value] = (
                f"{word.place.file}:{word.place.line}: No row of `{declaration.table}` has "
                f'"{word.value}" as its `{attribute}`.'
                + did_you_mean(str(word.value), (value for (value,) in known))
            )
    return list(notes.values())
