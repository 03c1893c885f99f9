"""Bring a copy of the last build's store up to date, redoing only what an edit can reach.

rules/outward.dl says what makes that safe, and queries/slice.dl works out the reach.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, partial
from operator import methodcaller

from duckdb import DuckDBPyConnection
from msgspec.structs import replace

from .derivation import SCRATCH, add_rows, derive_some, derived_names, scratch
from .engines.tables import listed, quoted, scratch_name, unpacking
from .engines.tasks import Task, run_tasks
from .language.strata import dependencies, needed_for, reachable
from .language.syntax import Attribute
from .library import rules
from .loading import Packed, append, creating
from .questions import Questions

# The types of id that start with the prefix of their statement.
_PREFIXED = ("Scope", "Input", "Expression")
# Past this share of the statements, deriving everything is quicker than picking rows.
_MOST = 0.6


class Patch:
    """`prefixes` has that of each statement, old or new. Parts fill the `part_tables`."""

    def __init__(
        self,
        connection: DuckDBPyConnection,
        engine: str,
        prefixes: Mapping[str, str],
        part_tables: Collection[str],
    ) -> None:
        self._connection = connection
        self._engine = engine
        self._prefixes = prefixes
        self._part_tables = part_tables
        self._touched: set[str] = set()
        self._is_traceable = True
        # The tables whose rows may differ from those of the last build.
        self.changed: set[str] = set()
        # The relations whose sliced rows may differ; None stands for all.
        self.dirty: set[str] | None = set()

    def apply(
        self, gone: Sequence[str], fresh: Sequence[str], added: Packed, replaced: Packed
    ) -> None:
        """Swap the parts of the statements that are `gone` for the `added` rows of the `fresh`
        ones, and the rows of each `replaced` table for its new ones."""
        with scratch(self._connection):
            written = f"SELECT relation FROM writes WHERE statement IN {listed(gone)}"
            self._touched = {*fresh, *self._values(written)}
            tasks = {name: partial(self._replace, name, replaced[name]) for name in replaced}
            for name in self._part_tables if gone or fresh else ():
                tasks[name] = partial(self._swap, name, gone, added.get(name, ()))
            run_tasks(self._connection, {name: Task(run) for name, run in tasks.items()})
            if self._touched or gone or not self._is_traceable:
                self._derive_sliced(gone)
            self._derive_others()

    def _values(self, query: str, cursor: DuckDBPyConnection | None = None) -> list[str]:
        return [value for (value,) in (cursor or self._connection).execute(query).fetchall()]

    def _swap(
        self, name: str, gone: Sequence[str], rows: Sequence[bytes], cursor: DuckDBPyConnection
    ) -> None:
        owned = self._of_statements(rules().relations[name].attributes[0], gone)
        if cursor.execute(f"DELETE FROM {quoted(name)} WHERE {owned}").fetchall()[0][0] or rows:
            self.changed.add(name)
        if rows:
            append(name, rows, cursor)

    def _replace(self, name: str, rows: Sequence[bytes], cursor: DuckDBPyConnection) -> None:
        declaration, table, new = rules().relations[name], quoted(name), _scratch_table(name)
        with unpacking(declaration, rows) as query:
            cursor.execute(creating(declaration, query, name=new))
        columns = ", ".join(map(quoted, declaration.columns))
        same = " AND ".join(f"old.{c} = new.{c}" for c in map(quoted, declaration.columns))
        lost, gained = _scratch_table("lost"), _scratch_table("gained")
        cursor.execute(f"""
            CREATE TABLE {lost} AS SELECT old.rowid AS id_of_row, old.*
                FROM {table} old ANTI JOIN {new} new ON {same};
            CREATE TABLE {gained} AS FROM {new} new ANTI JOIN {table} old ON {same};
            DELETE FROM {table} WHERE rowid IN (SELECT id_of_row FROM {lost});
            INSERT INTO {table} FROM {gained}""")
        self.changed.add(name)
        if name in _sliced_inputs():
            if owner := _first(name, "Relation") or _first(name, "Basis"):
                both = f"SELECT {columns} FROM {lost} UNION ALL FROM {gained}"
                self._touched.update(
                    self._values(f"SELECT {quoted(owner.name)} FROM ({both})", cursor)
                )
            else:
                self._is_traceable = False

    def _of_statements(self, attribute: Attribute, statements: Iterable[str]) -> str:
        ids, column = list(statements), quoted(attribute.name)
        by_id = f"{column} IN {listed(ids)}"
        if attribute.type == "Statement" or not ids:
            return by_id
        prefixes = [self._prefixes[id] for id in ids]
        by_prefix = f"left({column}, {len(prefixes[0])}) IN {listed(prefixes)}"
        return by_prefix if attribute.type in _PREFIXED else f"({by_id} OR {by_prefix})"

    def _derive_sliced(self, gone: Sequence[str]) -> None:
        spreading: set[str] = set()
        while self._is_traceable:
            inputs = {"touched": _rows(self._touched), "spreading": _rows(spreading)}
            found = Questions(self._connection).ask("slice", inputs)
            reach = {name: [str(value) for (value,) in rows] for name, rows in found.items()}
            if len(reach["context_statement"]) > _MOST * len(self._prefixes):
                break
            moved = self._derive_slice(reach, gone)
            self.dirty = {*(self.dirty or ()), *reach["dirty"]}
            if spreading or not moved:
                return
            spreading = moved
        self.dirty = None
        self._derive_whole(_sliced(), rules().input_names)

    def _derive_slice(self, reach: Mapping[str, list[str]], gone: Sequence[str]) -> set[str]:
        """Derive the rows that `reach` names, and return whose outward rows have changed."""
        dirty, statements = listed(reach["dirty"]), [*reach["redone"], *gone]
        outward = f"FROM outward WHERE relation IN {dirty}"
        before = set(self._connection.execute(outward).fetchall())
        columns = self._values(f"""
            SELECT id FROM "column" WHERE relation IN {dirty}
            UNION SELECT "column" FROM has_column WHERE relation IN {dirty}""")

        def owned(name: str) -> str:
            declaration = rules().relations[name]
            owner = declaration.attributes[declaration.columns.index(declaration.tags["sliced"])]
            if owner.type not in ("Relation", "Column"):
                return self._of_statements(owner, statements)
            return f"{quoted(owner.name)} IN {listed(columns) if owner.type == 'Column' else dirty}"

        def keep(name: str, table: str, cursor: DuckDBPyConnection) -> None:
            named = ", ".join(map(quoted, rules().relations[name].columns))
            add_rows(name, f"{table} AS t({named}) WHERE {owned(name)}", cursor)

        given, setup = {}, [f"DELETE FROM {quoted(n)} WHERE {owned(n)}" for n in _sliced()]
        for name in _sliced_inputs():
            given[name] = quoted(name)
            if name in self._part_tables:
                first = rules().relations[name].attributes[0]
                wanted = self._of_statements(first, reach["context_statement"])
            elif owner := _first(name, "Relation"):
                wanted = f"{quoted(owner.name)} IN {listed(reach['context'])}"
            else:
                continue
            given[name] = _scratch_table(name)
            setup.append(f"CREATE TABLE {given[name]} AS FROM {quoted(name)} WHERE {wanted}")
        run_tasks(self._connection, {sql: Task(methodcaller("execute", sql)) for sql in setup})
        derive_some(self._connection, self._engine, rules(), given, _sliced(), keep)
        self.changed.update(_sliced())
        return {row[0] for row in before ^ set(self._connection.execute(outward).fetchall())}

    def _derive_others(self) -> None:
        graph = dependencies(rule for rule in rules().rules if rule.head.relation not in _sliced())
        others = [name for name in derived_names() if name not in _sliced()]
        stale = [name for name in others if reachable(graph, [name]) & self.changed]
        self._derive_whole(stale, [*rules().input_names, *_sliced()])

    def _derive_whole(self, names: Sequence[str], stored: Collection[str]) -> None:
        if not names:
            return
        deriving = [rule for rule in rules().rules if rule.head.relation not in stored]
        program = needed_for(replace(rules(), rules=deriving), names)
        given = {name: quoted(name) for name in stored if name in program.relations}
        self._connection.execute("; ".join(f"DELETE FROM {quoted(name)}" for name in names))
        derive_some(self._connection, self._engine, program, given, names, add_rows)
        self.changed.update(names)


@cache
def _sliced() -> list[str]:
    return [name for name in derived_names() if "sliced" in rules().relations[name].tags]


@cache
def _sliced_inputs() -> list[str]:
    return needed_for(rules(), _sliced()).input_names


def _first(relation: str, type_: str) -> Attribute | None:
    return next((a for a in rules().relations[relation].attributes if a.type == type_), None)


def _scratch_table(name: str) -> str:
    return f"{SCRATCH}.main.{scratch_name(name)}"


def _rows(values: Iterable[str]) -> list[tuple[str]]:
    return [(value,) for value in values]
