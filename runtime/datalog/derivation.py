"""Fill a new store: the extracted facts, then all that the library derives from them."""

from duckdb import DuckDBPyConnection

from .engines import embedded
from .engines.choice import choose_engine
from .engines.tables import literal, quoted, selecting
from .evaluation import Inputs, refuse_unknown_inputs, stored_tables
from .language.strata import needed_for
from .language.syntax import Declaration
from .library import cache_queries, library, library_path, rules


def load_facts(connection: DuckDBPyConnection, rows: Inputs) -> None:
    """Create a table for every `.input` of the library, holding each of its `rows` once."""
    program = rules()
    refuse_unknown_inputs(program, rows)
    for name in program.input_names:
        with selecting(program.relations[name], rows.get(name, ())) as query:
            _create(connection, "TABLE", program.relations[name], query)


def derive(connection: DuckDBPyConnection, engine: str) -> None:
    """Add a table for every `.output` of the library, and a view for every `@view`."""
    program = rules()
    given = {name: quoted(name) for name in program.input_names}
    if choose_engine(engine) == "souffle":
        from .engines import souffle

        tables = souffle.evaluate_file(connection, library_path(), program, given)
    else:
        tables = embedded.evaluate(connection, needed_for(program, program.output_names), given)
    for name, table in tables.items():
        if name not in given:
            if name in program.output_names:
                _create(connection, "TABLE", program.relations[name], f"FROM {table}")
            connection.execute(f"DROP TABLE {table}")
    for name, declaration in library().relations.items():
        if "view" in declaration.tags and not declaration.table:
            needed = needed_for(library(), [name])
            query = embedded.single_query(needed, stored_tables(needed), name)
            _create(connection, "VIEW", declaration, query)
    cache_queries(connection)


def _create(
    connection: DuckDBPyConnection, what: str, declaration: Declaration, query: str
) -> None:
    name = quoted(declaration.name)
    columns = ", ".join(map(quoted, declaration.columns or ["holds"]))
    statements = [f"CREATE OR REPLACE {what} {name}({columns}) AS {query}"]
    if declaration.doc:
        statements.append(f"COMMENT ON {what} {name} IS {literal(declaration.doc)}")
    for attribute in declaration.attributes:
        if (type_ := rules().types.get(attribute.type)) and type_.doc:
            column = f"{name}.{quoted(attribute.name)}"
            statements.append(f"COMMENT ON COLUMN {column} IS {literal(type_.doc)}")
    connection.execute("; ".join(statements))
