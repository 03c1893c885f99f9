"""Fill a new store: the extracted facts, then all that the library derives from them."""

from functools import partial
from operator import methodcaller

from duckdb import DuckDBPyConnection

from .engines import embedded
from .engines.choice import choose_engine
from .engines.stratum_sql import union_all
from .engines.tables import Tables, literal, quoted, selecting
from .engines.tasks import Task, run_tasks
from .evaluation import Inputs, refuse_unknown_inputs, stored_tables
from .language.strata import able_to_fire, needed_for
from .language.syntax import Declaration
from .library import cache_queries, library, library_path, rules

_SCRATCH = "konstruct_scratch"
# From here on, freeing each intermediate early is worth a statement.
_MANY_FACTS = 100_000


def load_facts(connection: DuckDBPyConnection, rows: Inputs) -> None:
    """Create a table for every `.input` of the library, holding each of its `rows` once."""
    program = rules()
    refuse_unknown_inputs(program, rows)

    def load(name: str, cursor: DuckDBPyConnection) -> None:
        with selecting(program.relations[name], rows.get(name, ())) as query:
            _create(cursor, "TABLE", program.relations[name], query)

    largest_first = sorted(program.input_names, key=lambda name: -len(rows.get(name, ())))
    run_tasks(connection, {name: Task(partial(load, name)) for name in largest_first})


def derive(connection: DuckDBPyConnection, engine: str) -> None:
    """Add a table for every `.output` of the library, and a view for every `@view`."""
    given = {name: quoted(name) for name in rules().input_names}
    if choose_engine(engine) == "souffle":
        _derive_on_souffle(connection, given)
    else:
        _derive_embedded(connection, given)
    for name, declaration in library().relations.items():
        if "view" in declaration.tags and not declaration.table:
            needed = needed_for(library(), [name])
            query = embedded.single_query(needed, stored_tables(needed), name)
            _create(connection, "VIEW", declaration, query)
    # Only a file has other readers.
    in_file = "FROM duckdb_databases() WHERE database_name = current_database() AND path NOT NULL"
    if connection.execute(in_file).fetchall():
        _document(connection)
        cache_queries(connection)


def _derive_on_souffle(connection: DuckDBPyConnection, given: Tables) -> None:
    from .engines import souffle

    for name, table in souffle.evaluate_file(connection, library_path(), rules(), given).items():
        if name not in given:
            _store(name, table, connection)
            connection.execute(f"DROP TABLE {table}")


def _derive_embedded(connection: DuckDBPyConnection, given: Tables) -> None:
    outputs = [name for name in rules().output_names if name not in given]
    # Each query costs milliseconds even on no rows, and most projects lack many kinds of fact.
    counts = [f"SELECT {literal(name)}, count(*) FROM {table}" for name, table in given.items()]
    sizes = dict(connection.execute(union_all(counts)).fetchall())
    filled = [name for name, size in sizes.items() if size]
    program = needed_for(able_to_fire(rules(), filled), outputs)
    plan = embedded.Plan(program, given, database=_SCRATCH)
    maker = {name: f"derive {step.relations[0]}" for step in plan.steps for name in step.relations}
    tasks = {}
    for step in plan.steps:
        after = [maker[name] for name in step.reads if name in maker]
        tasks[maker[step.relations[0]]] = Task(partial(plan.run, step=step), after)
    for name, made_by in maker.items():
        table = plan.tables[name]
        readers = [maker[step.relations[0]] for step in plan.steps if name in step.reads]
        if name in outputs:
            tasks[f"store {name}"] = Task(partial(_store, name, table), [made_by])
            readers.append(f"store {name}")
        if sum(sizes.values()) > _MANY_FACTS:
            drop = methodcaller("execute", f"DROP TABLE {table}")
            tasks[f"drop {name}"] = Task(drop, [made_by, *readers])
    # Temporary tables would be private to the cursor that made them.
    connection.execute(f"ATTACH ':memory:' AS {_SCRATCH}")
    try:
        run_tasks(connection, tasks)
    finally:
        connection.execute(f"DETACH {_SCRATCH}")


def _store(name: str, table: str, connection: DuckDBPyConnection) -> None:
    _create(connection, "TABLE", rules().relations[name], f"FROM {table}")


def _create(
    connection: DuckDBPyConnection, what: str, declaration: Declaration, query: str
) -> None:
    name = quoted(declaration.name)
    columns = ", ".join(map(quoted, declaration.columns or ["holds"]))
    connection.execute(f"CREATE OR REPLACE {what} {name}({columns}) AS {query}")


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
