"""The outline of a statement: all that binding needs, as plain data.

An outline depends on one file alone, so it can be made in a worker and cached. Names are in
lower case. In a template, `_k1` stands for operand 1.
"""

from __future__ import annotations

from msgspec import Struct

from ...facts import Cause


class Node(Struct, tag=True, array_like=True, omit_defaults=True, gc=False):
    pass


class Usage(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """What an expression does with one operand. A path is keys, each followed by a dot."""

    reads: str = ""
    writes: str = ""
    keeps_fields: bool = False
    functions: tuple[str, ...] = ()
    aggregate: str = ""
    # The operand is an argument of an unknown macro, so it may not be a column at all.
    guessed: bool = False
    # A part of the operand is chosen by a key or an index that comes from a column.
    keyed: bool = False


WHOLE = Usage(keeps_fields=True)


class Name(Node):
    parts: tuple[str, ...]
    line: int
    # A name that is not a column is then a string, as "text" is in SQLite.
    quoted: bool = False


class Position(Node):
    """The n-th column of the FROM, as in `#1` and `$1`."""

    number: int
    qualifier: tuple[str, ...] = ()


class Subquery(Node):
    query: Query
    exists: bool = False


class Star(Node):
    qualifier: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    replaced: dict[str, Expr] = {}
    renamed: dict[str, str] = {}
    pattern: str = ""
    # A struct whose fields are the columns, as in `f(x).*`.
    of: Expr | None = None
    line: int = 0
    # The columns that this other star chooses are left out.
    without: Star | None = None


Operand = Name | Position | Subquery | Star


class Expr(Node):
    """An expression. Its template is "" when it is its one operand as it is."""

    template: str
    operands: list[Operand]
    usages: list[Usage]
    line: int
    fields: tuple[str, ...] = ()
    windowed: bool = False
    aggregates: bool = False
    counts_rows: str = ""
    multiplies: bool = False
    # The PARTITION BY keys, when the expression is ROW_NUMBER().
    partition: list[Expr] | None = None
    # The functions that it calls and that are not built in.
    calls: tuple[str, ...] = ()


class Item(Node):
    """An entry of a select list. `name` is "" when it has none."""

    expr: Expr
    name: str
    # The operand, from 1, for each of whose columns the item is repeated, as with COLUMNS().
    repeats: int = 0


# In a select list, a name is that column as it is. Most entries are, so they are kept small.
Entry = Item | Star | Name


class Predicate(Node):
    keyword: str
    expr: Expr
    sql: str
    # An operand, the operands of what it equals, and whether that is a bare operand too.
    equalities: list[tuple[int, list[int], bool]] = []
    at_most_one: list[int] = []
    rejects_null: list[int] = []
    # The PARTITION BY keys of each `ROW_NUMBER() = 1`.
    first_rows: list[list[Expr]] = []
    # The aliases that Oracle's (+) makes optional.
    optional: list[str] = []


class Listing(Node):
    """A clause over terms, such as GROUP BY. Its template is a SELECT with only that clause."""

    keyword: str
    template: str
    sql: str
    line: int
    # A number is the position of an output.
    terms: list[Expr | int] = []
    # The outputs are terms too, as in GROUP BY ALL and DISTINCT.
    all: bool = False
    # How many of the first terms are unique afterwards; None when none need be.
    unique: int | None = None
    multiplies: bool = False


class Table(Node):
    name: str
    # False for a CTE.
    stored: bool = False
    # The table that an UPDATE, DELETE or MERGE changes.
    changed: bool = False


class Function(Node):
    """A table function, such as UNNEST."""

    columns: list[Item]
    arguments: Expr | None = None
    # A value whose fields are further columns.
    row: Expr | None = None
    # `row` has more columns only if it is known to be a struct.
    maybe_scalar: bool = False
    # A row whose fields, if they are known, take the place of the first `width` columns.
    positional: Expr | None = None
    width: int = 0
    # The function's name, when it is not built in.
    name: str = ""


class Joined(Node):
    """Joins in brackets."""

    sources: list[Source]


class Source(Node):
    body: Table | Function | Joined | Query
    line: int
    alias: str = ""
    columns: tuple[str, ...] = ()
    role: str = "from"
    keyword: str = ""
    on: Predicate | None = None
    using: tuple[str, ...] = ()
    natural: bool = False
    lateral: bool = False
    # It is an upsert's new rows, and these of their columns are read.
    proposed: tuple[str, ...] | None = None
    detail: str = ""


class Select(Node):
    line: int
    sources: list[Source] = []
    items: list[Entry] = []
    predicates: list[Predicate] = []
    listings: list[Listing] = []
    # ClickHouse's `WITH expression AS name`.
    named: list[Item] = []
    multiplies: bool = False
    # Each with its kind.
    details: list[tuple[str, str]] = []


class SetOperation(Node):
    line: int
    kind: str
    branches: list[Query]
    distinct: bool = False
    # "full", "left" or "inner" when columns are matched by name.
    by_name: str = ""


class Cte(Node):
    name: str
    query: Query
    columns: tuple[str, ...] = ()
    recursive: bool = False


class With(Node):
    ctes: list[Cte]
    body: Query


Query = Select | SetOperation | With


class Assignment(Node):
    """Items written to `columns`; to the table's own, by position or name, when there are none."""

    items: list[Entry]
    columns: tuple[str, ...] = ()
    by_name: bool = False
    # The items cannot see the changed table, as in a MERGE's INSERT.
    inserts: bool = False


class Definition(Node):
    """What DDL says of a table."""

    columns: dict[str, str] = {}
    # Tables whose columns it takes, each with how many of its own come before them.
    like: list[tuple[str, int]] = []
    keys: list[tuple[str, tuple[str, ...]]] = []
    # A column, and the table and column that it refers to.
    references: list[tuple[str, str, str]] = []
    dropped: tuple[str, ...] = ()
    renamed: dict[str, str] = {}


class Problem(Node):
    line: int
    cause: Cause
    reason: str
    target: str = ""


class Statement(Node):
    line: int
    action: str
    # "" for a bare query, which is yet to be named, and for one that writes nothing.
    target: str = ""
    # table, view, temp, query or function; "" when it writes nothing.
    kind: str = "table"
    query: Query | None = None
    columns: tuple[str, ...] = ()
    by_name: bool = False
    # The query is a list of constants, whose columns have no names of their own.
    constants: bool = False
    # Columns that a PARTITION clause fills, with their constants, and those that come last.
    static_partitions: dict[str, str] = {}
    dynamic_partitions: tuple[str, ...] = ()
    # In an UPDATE or MERGE, these take the place of the query's select list.
    assignments: list[Assignment] = []
    definition: Definition | None = None
    # Every stored relation that it reads, and each table function, with "()" after its name.
    tables: list[str] = []
    calls: list[str] = []
    # Where case can tell relations apart: the name of each, and the same in its exact case.
    spellings: list[tuple[str, str]] = []
    problems: list[Problem] = []
    # The procedure that a bare query is in.
    routine: str = ""
    detail: str = ""


class Outline(Node):
    statements: list[Statement]
    # What belongs to no statement that could be read.
    problems: list[Problem]
