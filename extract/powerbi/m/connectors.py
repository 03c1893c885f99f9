"""Where M gets its rows. No server name, user, password or option is kept."""

import posixpath
import re
from dataclasses import replace

from sqlglot import exp

from ...bi import sql
from ..causes import NOT_FOLLOWED, Problem
from ..tmdl import Item
from .values import Catalog, Location, Sql, Value

# Each connector's SQL dialect, and which of its arguments names the database.
_DATABASES: dict[str, tuple[str | None, int | None]] = {
    "Snowflake.Databases": ("snowflake", None),
    "GoogleBigQuery.Database": ("bigquery", None),
    "GoogleBigQueryAad.Database": ("bigquery", None),
    "Databricks.Catalogs": ("databricks", None),
    "Databricks.Contents": ("databricks", None),
    "Databricks.Query": ("databricks", None),
    "DatabricksMultiCloud.Catalogs": ("databricks", None),
    "DatabricksMultiCloud.Query": ("databricks", None),
    "PostgreSQL.Database": ("postgres", 1),
    "Sql.Database": ("tsql", 1),
    "Sql.Databases": ("tsql", None),
    "AmazonRedshift.Database": ("redshift", 1),
    "AmazonAthena.Databases": ("athena", None),
    "MySQL.Database": ("mysql", None),
    "Oracle.Database": ("oracle", None),
    "Teradata.Database": ("teradata", None),
    "Odbc.DataSource": ("", None),
    "Odbc.Query": ("", None),
    "OleDb.DataSource": ("", None),
    "OleDb.Query": ("", None),
    "Lakehouse.Contents": ("tsql", None),
    "Fabric.Warehouse": ("tsql", None),
    "AzureDataExplorer.Contents": (None, 1),
    "Kusto.Contents": (None, 1),
    "AnalysisServices.Database": (None, 1),
    "AnalysisServices.Databases": (None, None),
}
# The connector that each protocol of a model's own data sources stands for.
_PROTOCOLS = {
    "tds": "Sql.Database",
    "postgresql": "PostgreSQL.Database",
    "mysql": "MySQL.Database",
    "oracle": "Oracle.Database",
    "teradata": "Teradata.Database",
    "odbc": "Odbc.DataSource",
    "ole-db": "OleDb.DataSource",
}
# These list every table of a database as `schema.table`, or bare if it is in this schema.
_FLAT = {"Sql.Database": "dbo", "PostgreSQL.Database": "public"}
_LOCATIONS = re.compile(
    r"(Web|File|Folder|SharePoint)\.(Contents|Files|BrowserContents)|AzureStorage\.\w+"
)
# Functions that fetch something, and whose arguments may therefore hold a secret.
_FETCHING = re.compile(
    r"(?!Table\.|List\.|Record\.)\w+\.(\w*Contents|Databases?|Catalogs|Feed|Tables|Query|DataSource"
    r"|Files|Data|Dataflows|Reports|Cubes|Accounts)"
)
_GUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def fetches(function: str) -> bool:
    return function in _DATABASES or any(p.fullmatch(function) for p in (_LOCATIONS, _FETCHING))


def connect(function: str, arguments: list[Value]) -> tuple[Catalog | Location, Value]:
    """Return what a connector reaches, and the native query that it is given, if any."""
    options = next((a for a in arguments if isinstance(a, dict)), {})
    if _LOCATIONS.fullmatch(function):
        return _location(arguments[0], options.get("RelativePath")), None
    if function == "OData.Feed":
        service = _location(arguments[0], None).path.rpartition("/")[2].partition(".")[0]
        return Catalog(function, None, ("odata", service)), None
    dialect, at = _DATABASES.get(function, (None, None))
    database = options.get("Catalog") if at is None else arguments[at]
    catalog = Catalog(function, dialect, _names(database))
    if function not in _DATABASES:
        catalog = replace(catalog, parts=(function.partition(".")[0],))
    query = options.get("Query")
    if function in ("Odbc.Query", "OleDb.Query"):
        query = arguments[1]
    elif function.endswith(".Query") and function not in _DATABASES:
        query = ""  # Its language is not known, whichever argument holds it.
    elif function in ("AzureDataExplorer.Contents", "Kusto.Contents") and arguments[2:]:
        query = arguments[2]
        if isinstance(query, str) and re.fullmatch(r"\w+", query):
            return replace(catalog, parts=(*catalog.parts, query), is_table=True), None
    return catalog, query


def data_source(item: Item) -> Catalog:
    """Return what a data source of an Analysis Services model reaches."""
    if not (details := item.first("connectiondetails")):
        connection = item.properties.get("connectionstring", "")
        named = re.search(r'(?i)(?:^|;)\s*(?:initial catalog|database)="?([^;"]+)', connection)
        return Catalog("its data source", "tsql", _names(named and named[1]))
    connector = _PROTOCOLS.get(details.properties.get("protocol", ""), "its data source")
    dialect, at = _DATABASES.get(connector, ("", None))
    address = details.first("address")
    return Catalog(
        connector, dialect, _names(at and address and address.properties.get("database"))
    )


def _names(name: Value) -> tuple[str, ...]:
    """Fabric names a database by an id, which no SQL does. One that is not known is left out."""
    return (name,) if isinstance(name, str) and name and not _GUID.fullmatch(name) else ()


def _location(address: Value, relative: Value) -> Location:
    parts = [part.outline if isinstance(part, Sql) else part for part in (address, relative)]
    if not isinstance(parts[0], str):
        raise Problem(NOT_FOLLOWED, "an address is known only when the data is refreshed")
    paths = [
        re.split(r"[?#;]", part.replace("\\", "/"))[0] for part in parts if isinstance(part, str)
    ]
    paths[0] = re.sub(r"^\w+://([^/]*@)?", "", paths[0])
    return Location(posixpath.normpath("/".join(path.strip("/") for path in paths)).lower())


def navigate(catalog: Catalog, key: dict[str, Value]) -> Catalog:
    """Return what `{[Name = ..., Kind = ...]}` or `{[Schema = ..., Item = ...]}` picks."""
    keys = ("Catalog", "Schema", "Item", "Name", "Title", "Id", "entity")
    named = {name: key[name] for name in keys if key.get(name) is not None}
    if not all(isinstance(name, str) for name in named.values()):
        raise Problem(NOT_FOLLOWED, "a table is chosen only when the data is refreshed")
    if catalog.connector.endswith(".Dataflows") and "entity" not in named:
        return catalog  # Its workspaces and dataflows have only ids.
    if catalog.connector in _FLAT and key.keys() == {"Name"} and named:
        names = [_FLAT[catalog.connector], *named["Name"].split(".", 1)][-2:]
        return replace(catalog, parts=(*catalog.parts, *names), is_table=True)
    kind = str(key.get("Kind") or key.get("ItemKind") or key.get("Signature") or "").lower()
    # A level that names the database again replaces what the connector's arguments gave.
    before = () if "Catalog" in named or (kind == "database" and catalog.dialect) else catalog.parts
    parts = (*before, *(part for name in named.values() for part in _names(name)))
    if catalog.connector == "SharePoint.Tables":
        parts = (*before, *named.values())  # A list is often chosen by its id alone.
    is_table = "Item" in named or "entity" in named or kind in ("table", "view", "sheet")
    is_level = (
        kind in ("database", "schema", "catalog", "cube") or catalog.connector == "Sql.Databases"
    )
    if not (is_table or is_level):
        is_table = len(parts) >= 3 or (catalog.dialect is None and bool(named))
    return replace(catalog, parts=parts, is_table=is_table)


def in_database(query: str, catalog: Catalog) -> str:
    """Return a native query with the connection's database before each `schema.table`."""
    dialect = catalog.dialect or ""
    tree = sql.parsed(query, dialect)
    if isinstance(tree, str) or not catalog.parts:
        return query
    schemas = [t.args.get("db") for t in tree.find_all(exp.Table) if not t.args.get("catalog")]
    starts = {schema.meta.get("start") for schema in schemas if isinstance(schema, exp.Identifier)}
    for start in sorted(filter(None, starts), reverse=True):
        query = f"{query[:start]}{sql.quoted(catalog.parts[0], dialect)}.{query[start:]}"
    return query


def as_sql(query: str, catalog: Catalog) -> tuple[str, Catalog]:
    """Analysis Services takes SQL for the views that describe a model."""
    if catalog.dialect is None and re.match(r"(?is)\s*select\b.*\bfrom\s+\[?\$system\b", query):
        return re.sub(r"(?i)\[?\$system\b\]?", "[$system]", query), replace(catalog, dialect="tsql")
    return query, catalog


def whole_table(query: str, catalog: Catalog) -> Catalog | None:
    """Return the table of a native query that is only `SELECT * FROM` it."""
    tree = sql.parsed(query, catalog.dialect or "")
    if not isinstance(tree, exp.Select) or len(tree.expressions) != 1:
        return None
    parts = (exp.Select, exp.Star, exp.Column, exp.From, exp.Table, exp.Identifier)
    tables = list(tree.find_all(exp.Table))
    if tree.is_star and len(tables) == 1 and all(type(node) in parts for node in tree.walk()):
        is_narrowed = any(any(star.args.values()) for star in tree.find_all(exp.Star))
        names = tuple(part.name for part in tables[0].parts)
        return None if is_narrowed else replace(catalog, parts=names, is_table=True)
    return None
