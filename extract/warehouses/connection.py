"""Where a warehouse is, and how to sign in. None of it is stored or shown."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ..facts import InputError
from ..files.stamps import SETTINGS_FILE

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
_IN_ADDRESS = re.compile(r"(?:://[^/:@\s]*:(?=[^@\s]+@)|[?&](?:password|\w*token)=)([^@&\s]+)")
# What konstruct.toml may say of each kind. An Iceberg catalogue takes any property.
_OPTIONS = {
    "duckdb": "path attach",
    "postgres": "host port dbname user password pass role search_path connect_timeout sslmode "
    "sslcert sslkey sslrootcert",
    "snowflake": "account user password warehouse role host port protocol proxy_host proxy_port "
    "authenticator token oauth_client_id oauth_client_secret private_key private_key_path "
    "private_key_passphrase workload_identity_provider workload_identity_entra_resource",
    "bigquery": "project dataset execution_project location api_endpoint maximum_bytes_billed "
    "method scopes keyfile keyfile_json token refresh_token client_id client_secret token_uri "
    "impersonate_service_account",
    "databricks": "host http_path catalog token auth_type client_id client_secret "
    "oidc_token_filepath azure_client_id azure_client_secret azure_tenant_id",
    "trino": "host port catalog user impersonation_user method password jwt_token cert "
    "client_certificate client_private_key http_scheme http_headers session_properties roles "
    "client_tags",
}
_COMMON_OPTIONS = "type database schema schemas timeout"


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


def _is_variable(value: Any) -> bool:
    return isinstance(value, dict) and list(value) == ["env"]


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads the property `s3.region` as a table in a table."""
    for key, value in table.items():
        if isinstance(value, dict) and not _is_variable(value):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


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
    known = f"{_COMMON_OPTIONS} {_OPTIONS.get(kind)}".split()
    for key, value in _flattened(written) if kind == "iceberg" else written.items():
        if key not in known and kind != "iceberg":
            nearest = get_close_matches(key, known, 1, 0)[0]
            raise InputError(f"{place} has no key `{key}`. Did you mean `{nearest}`?")
        if _is_variable(value):
            variable = str(value["env"])
            value = os.environ.get(variable) if connect else None
            connection.from_environment += [value] if value else []
            connection.unset += [variable] if value is None else []
            if key in ("database", "dbname", "project", "catalog"):
                connection.known_as = ""
        elif any(_secrets({key: value})) and key not in ("http_headers", "client_private_key"):
            raise InputError(
                f'{place}: `{key}` holds a secret. Write {key} = {{ env = "VARIABLE" }}, and set '
                "that variable."
            )
        connection.options[key] = value
    return connection
