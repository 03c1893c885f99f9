"""konstruct.toml."""

import tomllib
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .facts import InputError
from .files.stamps import SETTINGS_FILE

ENGINES = ("auto", "souffle", "duckdb")

# Listed here because importing sqlglot would slow every look-up. A test keeps the list true.
_DIALECTS = (
    "athena bigquery clickhouse databricks doris dremio drill druid duckdb dune exasol fabric "
    "hive materialize mysql oracle postgres presto redshift risingwave snowflake solr spark "
    "spark2 sqlite starrocks teradata trino tsql"
)
DIALECTS = tuple(_DIALECTS.split())
DIALECT_SYNONYMS = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql"}


@dataclass(frozen=True)
class DbtSettings:
    """What a dbt run gets from outside the repository."""

    target: str | None = None
    database: str | None = None
    schema: str | None = None
    vars: dict[str, Any] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Settings:
    dialect: str | None = None
    # Folder or gitignore-style pattern to the dialect of the SQL files that it matches.
    dialects: dict[str, str] = field(default_factory=dict)
    # Airflow connection id to the dialect of its database.
    connections: dict[str, str] = field(default_factory=dict)
    # What Python code gets for an environment variable, an Airflow Variable or the like.
    variables: dict[str, str] = field(default_factory=dict)
    engine: str = "auto"
    exclude: tuple[str, ...] = ()
    repositories: tuple[str, ...] = ()
    compiled: bool = True
    dbt: DbtSettings = field(default_factory=DbtSettings)
    # Validated by the check command.
    checks: dict[str, Any] = field(default_factory=dict)
    # Validated by their reader.
    warehouses: dict[str, Any] = field(default_factory=dict)
    # Whether remote warehouses may be asked. Only the command line can say so.
    connect: bool = False


# What a value must be: in words, its type, and the type of its items.
_Shape = tuple[str, type, type]
_TEXT: _Shape = ("a string", str, object)
_TEXTS: _Shape = ("a list of strings", list, str)
_TABLE: _Shape = ("a table", dict, object)
_TEXT_TABLE: _Shape = ("a table of strings", dict, str)
_KEYS = {
    "dialect": _TEXT,
    "dialects": _TEXT_TABLE,
    "connections": _TEXT_TABLE,
    "variables": _TEXT_TABLE,
    "engine": _TEXT,
    "exclude": _TEXTS,
    "repositories": _TEXTS,
    "compiled": ("true or false", bool, object),
    "dbt": _TABLE,
    "checks": _TABLE,
    "warehouses": _TABLE,
}
_DBT_KEYS = {
    "target": _TEXT,
    "database": _TEXT,
    "schema": _TEXT,
    "vars": _TABLE,
    "env": _TEXT_TABLE,
}


def read_settings(root: Path) -> Settings:
    """Return the settings of the repository at `root`; the defaults when it has no file."""
    try:
        table = tomllib.loads((root / SETTINGS_FILE).read_text("utf-8-sig"))
        return _settings(table, root)
    except (FileNotFoundError, NotADirectoryError):
        for path in root.glob("[kK.]*"):
            if path.name.lower().lstrip(".") in (SETTINGS_FILE, f"{SETTINGS_FILE}.txt"):
                raise InputError(f"{path.name} is not read. Name it {SETTINGS_FILE}.") from None
        return Settings()
    except UnicodeDecodeError:
        raise InputError(f"{SETTINGS_FILE} is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{SETTINGS_FILE} cannot be read: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{SETTINGS_FILE} is not valid TOML: {error}.") from None
    except InputError as error:
        raise InputError(f"{SETTINGS_FILE}: {error}") from None


def dialect_named(name: str) -> str:
    """Return sqlglot's name for a dialect that a user wrote."""
    dialect = DIALECT_SYNONYMS.get(name.lower(), name.lower())
    if dialect not in DIALECTS:
        raise _unknown("dialect", name, DIALECTS)
    return dialect


def _settings(table: dict[str, Any], root: Path) -> Settings:
    _validate(table, _KEYS)
    _validate(table.get("dbt", {}), _DBT_KEYS, "dbt.")
    engine = table.get("engine", "auto")
    if engine not in ENGINES:
        raise _unknown("engine", engine, ENGINES)
    repositories = tuple(Path(folder).as_posix() for folder in table.get("repositories", ()))
    for folder in repositories:
        if not (root / folder).is_dir():
            raise InputError(f"`repositories` lists '{folder}', which is not a folder.")
    return Settings(
        dialect=dialect_named(table["dialect"]) if "dialect" in table else None,
        dialects={path: dialect_named(name) for path, name in table.get("dialects", {}).items()},
        connections={id: dialect_named(name) for id, name in table.get("connections", {}).items()},
        variables=table.get("variables", {}),
        engine=engine,
        exclude=tuple(table.get("exclude", ())),
        repositories=repositories,
        compiled=table.get("compiled", True),
        dbt=DbtSettings(**table.get("dbt", {})),
        checks=table.get("checks", {}),
        warehouses=table.get("warehouses", {}),
    )


def _validate(table: dict[str, Any], shapes: dict[str, _Shape], prefix: str = "") -> None:
    for key, value in table.items():
        if key not in shapes:
            if key in _KEYS:
                raise InputError(f"`{key}` must come before the first [table] heading.")
            raise _unknown("key", prefix + key, [prefix + name for name in shapes])
        wording, kind, item_kind = shapes[key]
        items = value.values() if isinstance(value, dict) else value if kind is list else ()
        if not isinstance(value, kind) or not all(isinstance(item, item_kind) for item in items):
            raise InputError(f"`{prefix}{key}` must be {wording}.")


def _unknown(noun: str, name: str, valid: Collection[str]) -> InputError:
    from difflib import get_close_matches

    nearest = get_close_matches(name.lower(), valid, n=1, cutoff=0)[0]
    choices = ", ".join(valid)
    return InputError(f"unknown {noun} '{name}'. Did you mean '{nearest}'? Choose from: {choices}.")
