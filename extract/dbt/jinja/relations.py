"""What templates know as relations and columns. Templates can reach every public member."""

import copy
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

_PARTS = ("database", "schema", "identifier")


def unquoted(name: object) -> str:
    if type(name) is str and name.isidentifier():
        return name
    text = "" if name is None else str(name).strip()
    return text[1:-1] if len(text) > 2 and text[0] + text[-1] in ('""', "``", "[]") else text


class Relation:
    type = "table"
    is_table = True
    # An ephemeral model is a relation like any other.
    is_view = is_cte = is_materialized_view = False

    def __init__(
        self,
        database: object = None,
        schema: object = None,
        identifier: object = None,
        quote: str = '"',
        known_parts: Callable[[str, str], tuple[str, str]] = lambda *parts: parts,
    ) -> None:
        self.database = unquoted(database) or None
        self.schema = unquoted(schema) or None
        self.identifier = self.name = self.table = unquoted(identifier) or None
        self._quote = quote
        self._known_parts = known_parts
        self._parts = (*known_parts(self.database or "", self.schema or ""), self.identifier)
        self._hidden: frozenset[str] = frozenset()
        self._text = ""
        self.id = ".".join(filter(None, self._parts)).lower()

    def render(self) -> str:
        if not self._text:
            quote = self._quote
            self._text = ".".join(
                quote + part.replace(quote, quote * 2) + quote
                for kind, part in zip(_PARTS, self._parts, strict=True)
                if part and kind not in self._hidden
            )
        return self._text

    __str__ = __repr__ = render

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Relation) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def include(self, **shown: bool) -> "Relation":
        relation = self._copy()
        relation._hidden = frozenset(p for p in _PARTS if not shown.get(p, p not in self._hidden))
        return relation

    def quote(self, **quoted: bool) -> "Relation":
        relation = self._copy()
        if quoted and not any(quoted.values()):
            relation._quote = ""
        return relation

    def _copy(self) -> "Relation":
        relation = copy.copy(self)
        relation._text = ""
        return relation

    def without_identifier(self) -> "Relation":
        return self.include(identifier=False)

    def replace_path(self, **path: object) -> "Relation":
        database, schema, identifier = (path.get(part, getattr(self, part)) for part in _PARTS)
        return Relation(database, schema, identifier, self._quote, self._known_parts)

    def incorporate(self, path: dict[str, object] | None = None, **_: object) -> "Relation":
        return self.replace_path(**path or {})

    def information_schema(self, view: str | None = None) -> "Relation":
        return self.replace_path(schema="information_schema", identifier=view)

    def get(self, key: str, default: object = None) -> object:
        """Packages tell a relation from a string by its being a mapping with this metadata."""
        if key == "metadata":
            return {"type": "Relation"}
        return getattr(self, key) if key in (*_PARTS, "name", "type") else default


Mapping.register(Relation)


class Column:
    char_size = numeric_precision = numeric_scale = None

    def __init__(
        self, column: str, dtype: str = "", *_: object, quote: str = '"', **__: object
    ) -> None:
        self.name = self.column = column
        self.dtype = self.data_type = dtype
        self.quoted = f"{quote}{column}{quote}"

    def __repr__(self) -> str:
        return f"<Column {self.name} ({self.dtype})>"

    def is_string(self) -> bool:
        return bool(re.search("char|text|string", self.dtype, re.I))

    def is_integer(self) -> bool:
        return bool(re.match(r"u?(tiny|small|big|huge)?int(eger|\d*)$", self.dtype, re.I))

    def is_float(self) -> bool:
        return bool(re.match("float|double|real", self.dtype, re.I))

    def is_numeric(self) -> bool:
        return bool(re.match("numeric|decimal|number", self.dtype, re.I))

    def is_number(self) -> bool:
        return self.is_integer() or self.is_float() or self.is_numeric()

    def string_size(self) -> int:
        return 256

    def can_expand_to(self, other: "Column") -> bool:
        return False

    def literal(self, value: object) -> str:
        return f"cast({value} as {self.dtype})"


class PartialColumns(list[Column]):
    """The known columns of a relation that may have more. Looking at them is a gap."""

    def __init__(self, columns: list[Column], on_use: Callable[[], None]) -> None:
        super().__init__(columns)
        self._on_use = on_use

    def __iter__(self) -> Iterator[Column]:
        self._on_use()
        return super().__iter__()

    def __len__(self) -> int:
        self._on_use()
        return super().__len__()

    def __getitem__(self, index: Any) -> Any:
        self._on_use()
        return super().__getitem__(index)
