"""Catch a misspelt word, such as a kind of edge or a tag, before it gives an empty answer."""

from collections.abc import Iterator

from duckdb import DuckDBPyConnection

from ..engines.tables import literal, quoted
from ..errors import DatalogError
from ..language.syntax import Constant, Constraint, Declaration, Program, Variable, atoms, walk
from .answers import Unmatched
from .names import Names

_MAX_CANDIDATES = 2000
# "pi" is that like "pii", and "FULL JOIN ON" is not that like "LEFT JOIN ON".
_SO_LIKE = 0.8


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


def unmatched_words(
    connection: DuckDBPyConnection, program: Program, names: Names
) -> list[Unmatched]:
    """Each word that no row of this build has."""
    found = {}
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
            found[table, column, word.value] = Unmatched(
                word.place, declaration.table, attribute, str(word.value), [v for (v,) in known]
            )
    return list(found.values())


def refuse_misspelt(words: list[Unmatched]) -> None:
    """A word may be absent with good reason, but hardly when the build has one so like it."""
    from difflib import get_close_matches

    for each in words:
        if get_close_matches(each.word.lower(), map(str.lower, each.known), cutoff=_SO_LIKE):
            advice = "If it is spelt as you mean, look for it with `match`."
            raise DatalogError(f"{each.sentence} {advice}", each.place)
