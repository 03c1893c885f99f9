"""Where a warehouse is, and how to sign in. None of it is stored or shown."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..facts import InputError
from ..stamps import SETTINGS_FILE

# Each kind of warehouse, and the dialect of its types and views.
KINDS = {
    "duckdb": "duckdb",
    "postgres": "postgres",
    "snowflake": "snowflake",
    "bigquery": "bigquery",
    "databricks": "databricks",
    "trino": "trino",
    "iceberg": "spark",
}
DEFAULT_SECONDS = 120
_SECRET = re.compile(r"(.*[-_.])?(pass(word|phrase)?|secret|token|credential|key|keyfile_json)")
_IN_ADDRESS = re.compile(r"://[^/:@\s]*:([^@\s]+)@")


class WarehouseError(Exception):
    """The message is written for the user."""


@dataclass(repr=False)
class Connection:
    name: str
    # "" when its profile is not at hand.
    kind: str
    # The file that describes it, and the folder that its paths start from.
    file: str
    folder: Path
    # Named as in a dbt profile.
    options: dict[str, Any]
    # What ids call its database: "" leaves it out, and None takes the real name.
    known_as: str | None = None
    from_environment: list[str] = field(default_factory=list)
    # The environment variables that it needs and that are not set.
    unset: list[str] = field(default_factory=list)

    @property
    def is_local(self) -> bool:
        return self.kind == "duckdb"

    @property
    def seconds(self) -> float:
        return float(self.options.get("timeout") or DEFAULT_SECONDS)

    def get(self, *keys: str) -> Any:
        """Return the first of these options that is set."""
        return next((self.options[k] for k in keys if self.options.get(k) not in (None, "")), None)

    def need(self, *keys: str) -> str:
        if (value := self.get(*keys)) is None:
            raise WarehouseError(f"`{keys[0]}` is not set")
        return str(value)

    def given(self, *keys: str) -> dict[str, Any]:
        return {key: self.options[key] for key in keys if self.get(key) is not None}

    def path(self, written: object) -> Path:
        return self.folder / os.path.expanduser(str(written))

    def describe(self, error: BaseException) -> str:
        """Return the start of an error's message, without secrets or environment values."""
        if isinstance(error, ImportError):
            return (
                f"its client is missing: run `pip install '.[{self.kind}]'` in Konstruct's folder"
            )
        text = str(error) or type(error).__name__
        hidden = {*self.from_environment, *_secrets(self.options)}
        for value in sorted(filter(None, hidden), key=len, reverse=True):
            # A short value, such as the port 1, is also a part of many other words.
            form = re.escape(value) if len(value) > 3 else rf"\b{re.escape(value)}\b"
            text = re.sub(form, "***", text, flags=re.I)
        return " ".join(text.split())[:300].rstrip(".")


def _secrets(value: Any, is_secret: bool = False) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            is_header = key == "http_headers" or str(key).startswith("header.")
            yield from _secrets(item, is_secret or is_header or bool(_SECRET.fullmatch(str(key))))
    elif is_secret and value is not None:
        yield from (str(value), *str(value).splitlines())
    elif isinstance(value, str):
        yield from _IN_ADDRESS.findall(value)


def from_settings(name: str, written: Any, root: Path, connect: bool) -> Connection:
    """Read one `[warehouses.NAME]`. The environment is read only in order to `connect`."""
    place = f"{SETTINGS_FILE}: [warehouses.{name}]"
    kind = written.get("type") if isinstance(written, dict) else None
    if not isinstance(kind, str) or kind not in KINDS:
        raise InputError(f"{place} needs a `type`. Choose from: {', '.join(KINDS)}.")
    schemas, seconds = written.get("schemas", []), written.get("timeout", 1)
    if not isinstance(schemas, list) or not all(isinstance(schema, str) for schema in schemas):
        raise InputError(f"{place}: `schemas` must be a list of strings.")
    if not isinstance(seconds, int | float) or not 0 < seconds <= 86400:
        raise InputError(f"{place}: `timeout` must be a number of seconds, up to a day.")
    connection = Connection(name, kind, SETTINGS_FILE, root, {})
    for key, value in written.items():
        if isinstance(value, dict) and list(value) == ["env"]:
            variable = str(value["env"])
            value = os.environ.get(variable) if connect else None
            connection.from_environment += [value] if value else []
            connection.unset += [variable] if value is None else []
            if key in ("database", "dbname", "project", "catalog"):
                connection.known_as = ""
        elif any(_secrets({key: value})) and key != "http_headers":
            raise InputError(
                f'{place}: `{key}` holds a secret. Write {key} = {{ env = "VARIABLE" }}, and set '
                "that variable."
            )
        connection.options[key] = value
    return connection
