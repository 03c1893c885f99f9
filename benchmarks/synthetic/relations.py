"""The sources and models of the synthetic project."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any

Ref = tuple[str, str]  # relation, column
Json = dict[str, Any]
PROJECT = "bench"
DATABASE = "warehouse"
SCHEMA = "analytics"
START_DATE = "2020-01-01"
TYPES = {
    "id": "BIGINT",
    "int": "BIGINT",
    "num": "DOUBLE",
    "text": "VARCHAR",
    "time": "TIMESTAMP",
    "date": "DATE",
    "bool": "BOOLEAN",
}
TEMPLATED = re.compile("\x01(.*?)\x02(.*?)\x03", re.DOTALL)


def templated(jinja: str, compiled: str) -> str:
    """Mark a fragment that reads differently before and after dbt compiles it."""
    return f"\x01{jinja}\x02{compiled}\x03"


@dataclass(frozen=True)
class Column:
    name: str
    kind: str
    origins: frozenset[Ref]
    qualifier: str = ""

    def __str__(self) -> str:
        return f"{self.qualifier}.{self.name}" if self.qualifier else self.name


@dataclass
class Table:
    """A CTE, model or source. Its first column is its key."""

    name: str
    columns: list[Column]
    unique: bool = True

    @property
    def key(self) -> Column:
        return self.columns[0]

    def aliased(self, alias: str) -> list[Column]:
        return [replace(column, qualifier=alias) for column in self.columns]


@dataclass
class Relation:
    """A source (layer 0) or a model."""

    table: Table
    domain: str
    entity: str
    layer: int
    folder: str = "staging"
    sql: str = ""
    parents: list[Relation] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def schema(self) -> str:
        return SCHEMA if self.layer else f"raw_{self.domain}"

    @property
    def quoted(self) -> str:
        return f'"{DATABASE}"."{self.schema}"."{self.name}"'

    @property
    def unique_id(self) -> str:
        if self.layer:
            return f"model.{PROJECT}.{self.name}"
        return f"source.{PROJECT}.{self.schema}.{self.name}"

    @property
    def call(self) -> str:
        if self.layer:
            return f"{{{{ ref('{self.name}') }}}}"
        return f"{{{{ source('{self.schema}', '{self.name}') }}}}"

    @property
    def directory(self) -> str:
        return f"{self.folder}/{self.domain}"

    @property
    def materialized(self) -> str:
        return "table" if self.folder == "marts" else "view"

    @property
    def tests(self) -> list[str]:
        return ["unique", "not_null"] if self.table.unique else ["not_null"]

    @property
    def raw_code(self) -> str:
        config = f"{{{{ config(materialized='{self.materialized}') }}}}"
        return config + "\n\n" + TEMPLATED.sub(r"\1", self.sql)

    @property
    def compiled_code(self) -> str:
        return TEMPLATED.sub(r"\2", self.sql)
