"""Fill a new store: the extracted facts, then all that the library derives from them."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from operator import methodcaller

from duckdb import DuckDBPyConnection

from .engines import embedded
from .engines.stratum_sql import union_all
from .engines.tables import Tables, literal, quoted
from .engines.tasks import Task, run_tasks
from .evaluation import stored_tables
from .language.strata import able_to_fire, needed_for
from .language.syntax import Program
from .library import cache_queries, library, rules
from .loading import Packed, append, create_empty, creating

SCRATCH = "konstruct_scratch"
# From here on, freeing each intermediate early is worth a statement.
_MANY_FACTS = 100_000

# Given a derived relation, the table that holds it for now, and a cursor.
Keep = Callable[[str, str, DuckDBPyConnection], None]


def load_facts(connection: DuckDBPyConnection, facts: Packed) -> None:
    """Create a table for every stored relation, and fill those of the facts."""
    create_empty(connection, dict.fromkeys([*rules().input_names, *rules().output_names]))
    largest_first = sorted(facts, key=lambda name: -sum(map(len, facts[name])))
    run_tasks(
        connection, {name: Task(partial(append, name, facts[name])) for name in largest_first}
    )


def derive(connection: DuckDBPyConnection, engine: str) -> None:
    """Fill the table of every `.output` of the library, and add a view for every `@view`."""
    given = {name: quoted(name) for name in rules().input_names}
    with scratch(connection):
        derive_some(connection, engine, rules(), given, derived_names(), add_rows)
    for name, declaration in library().relations.items():
        if "view" in declaration.tags and not declaration.table:
            needed = needed_for(library(), [name])
            query = embedded.single_query(needed, stored_tables(needed), name)
            connection.execute(creating(declaration, query, "VIEW"))
    # Only a file has other readers.
    in_file = "FROM duckdb_databases() WHERE database_name = current_database() AND path NOT NULL"
    if connection.execute(in_file).fetchall():
        _document(connection)
        cache_queries(connection)


def derived_names() -> list[str]:
    inputs = set(rules().input_names)
    return [name for name in rules().output_names if name not in inputs]


def add_rows(name: str, table: str, connection: DuckDBPyConnection) -> None:
    connection.execute(f"INSERT INTO {quoted(name)} FROM {table}")


@contextmanager
def scratch(connection: DuckDBPyConnection) -> Iterator[None]:
    """Temporary tables would be private to the cursor that made them."""
    connection.execute(f"ATTACH ':memory:' AS {SCRATCH}")
    try:
        yield
    finally:
        connection.execute(f"DETACH {SCRATCH}")


def sizes_of(connection: DuckDBPyConnection, tables: Tables) -> dict[str, int]:
    counts = [f"SELECT {literal(name)}, count(*) FROM {table}" for name, table in tables.items()]
    return dict(connection.execute(union_all(counts)).fetchall())


def derive_some(
    connection: DuckDBPyConnection,
    engine: str,
    program: Program,
    given: Tables,
    wanted: Collection[str],
    keep: Keep,
) -> None:
    """Derive the `wanted` relations, and `keep` each that may have rows. Needs `scratch`."""
    # Each query costs milliseconds even on no rows, and most projects lack many kinds of fact.
    sizes = sizes_of(connection, given)
    program = able_to_fire(program, [name for name, size in sizes.items() if size])
    heads = {rule.head.relation for rule in program.rules}
    outputs = [name for name in wanted if name in heads]
    program = needed_for(program, outputs)
    if engine == "souffle" and outputs:
        from .engines import souffle

        tables = souffle.evaluate(connection, program, given, outputs)
        for name in outputs:
            keep(name, tables[name], connection)
            connection.execute(f"DROP TABLE {tables[name]}")
        return
    plan = embedded.Plan(program, given, database=SCRATCH)
    maker = {name: f"derive {step.relations[0]}" for step in plan.steps for name in step.relations}
    tasks = {}
    for step in plan.steps:
        after = [maker[name] for name in step.reads if name in maker]
        tasks[maker[step.relations[0]]] = Task(partial(plan.run, step=step), after)
    for name, made_by in maker.items():
        table = plan.tables[name]
        readers = [maker[step.relations[0]] for step in plan.steps if name in step.reads]
        if name in outputs:
            tasks[f"keep {name}"] = Task(partial(keep, name, table), [made_by])
            readers.append(f"keep {name}")
        if sum(sizes.values()) > _MANY_FACTS:
            drop = methodcaller("execute", f"DROP TABLE {table}")
            tasks[f"drop {name}"] = Task(drop, [made_by, *readers])
    run_tasks(connection, tasks)


def _document(connection: DuckDBPyConnection) -> None:
    """Give each table and view its doc comment, and each column that of its type."""
    statements = []
    for declaration in library().relations.values():
        if not declaration.table and "view" not in declaration.tags:
            continue
        name, what = quoted(declaration.name), "TABLE" if declaration.table else "VIEW"
        if declaration.doc:
            statements.append(f"COMMENT ON {what} {name} IS {literal(declaration.doc)}")
        for attribute in declaration.attributes:
            if (type_ := library().types.get(attribute.type)) and type_.doc:
                column = f"{name}.{quoted(attribute.name)}"
                statements.append(f"COMMENT ON COLUMN {column} IS {literal(type_.doc)}")
    connection.execute("; ".join(["BEGIN", *statements, "COMMIT"]))
