"""CREATE and ALTER, cut down to what bears on lineage: names, columns, types, keys and queries."""

from .kinds import object_index
from .results import NotFollowed
from .tokens import (
    Kind,
    Tokens,
    at,
    dotted,
    find,
    group_end,
    holds,
    inside,
    items,
    keywords,
    listed,
    match,
    name_at,
    name_end,
    outermost,
    render,
    skip,
    sql,
    words,
)
from .trees import parse_tree

_TEMPORARY = keywords("TEMP TEMPORARY VOLATILE")
_KEY = "PRIMARY|UNIQUE KEY|INDEX? CLUSTERED|NONCLUSTERED? HASH? NULLS? NOT? DISTINCT?"
_NOT_A_COLUMN = (
    "CONSTRAINT|FULLTEXT|SPATIAL|SUPPLEMENTAL _",
    "FOREIGN KEY",
    "CHECK|EXCLUDE (|USING|NOT",
    "PERIOD|WATERMARK FOR",
    "KEY|INDEX (",
    "KEY|INDEX _ UNIQUE? CLUSTERED|NONCLUSTERED|COLUMNSTORE|USING",
    "INDEX _ <name>|() TYPE",
    "PROJECTION _ (",
)
_NOT_ADDING_COLUMNS = "IF? NOT? EXISTS? PARTITION|SUBPARTITION|DEFAULT|ROW|SEARCH|INDEX|KEY|FILES"
_NOT_DROPPING_COLUMNS = keywords(
    """CONSTRAINT PRIMARY FOREIGN UNIQUE INDEX KEY CHECK PARTITION SUBPARTITION CLUSTERING ROW ALL
    SEARCH PERIOD FEATURE PROJECTION UNUSED DEFAULT SYSTEM DETACHED PART"""
)
_AFTER_QUERY = (
    "WITH NO? DATA",
    "WITH CASCADED|LOCAL? CHECK OPTION",
    "WITH READ ONLY",
    "WITH NO SCHEMA BINDING",
    "DISTRIBUTED BY|RANDOMLY|REPLICATED",
    "UNIQUE|NO? PRIMARY INDEX",
    "ON COMMIT",
    "COMMENT IS? <text>",
)
_TYPE_TAIL = "PRECISION|VARYING|UNSIGNED? ()?"


def _is_constraint(element: Tokens) -> bool:
    if match(element, "KEY|INDEX _ ("):  # unless it is a column: key VARCHAR(10)
        return not at(element, 3).word.isdigit() and at(element, 3).word != "MAX"
    return any(match(element, pattern) for pattern in _NOT_A_COLUMN)


def _key(element: Tokens) -> Tokens | None:
    """Return a primary or unique key in its plainest form; no tokens if it is on an expression."""
    start = skip(element, "CONSTRAINT _")
    if not match(element, _KEY, start):
        return None
    opening = find(element, "(", start)
    columns = [] if opening is None else items(inside(element, opening))
    if not columns or not all(match(column, "_ ASC|DESC? $") for column in columns):
        return []
    kind = "PRIMARY KEY" if element[start].word == "PRIMARY" else "UNIQUE"
    return sql(f"{kind} ( % )", listed([column[:1] for column in columns]))


def _parses(column: Tokens, dialect: str) -> bool:
    try:
        parse_tree(render(sql("CREATE TABLE t ( % )", column), column[0].line), dialect)
    except NotFollowed:
        return False
    return True


def _column(element: Tokens, dialect: str) -> Tokens:
    """Return as much of a column's definition as parses."""
    name = element[:1]
    if name[0].kind is Kind.PLACEHOLDER or _parses(element, dialect):
        return element
    if not _parses(sql("% INT", name), dialect):  # a word that sqlglot reserves
        name = [name[0]._replace(kind=Kind.PLACEHOLDER, word="")]
    marks = [mark for mark in ("NOT NULL", "PRIMARY KEY", "UNIQUE") if find(element, mark, 1)]
    for end in (skip(element, f"_ <name> {_TYPE_TAIL}"), 2):
        if _parses(typed := sql("c %", element[1:end]) + words(" ".join(marks)), dialect):
            return name + typed[1:]
    return name + words(" ".join(["UNKNOWN", *marks]))


def _elements(tokens: Tokens, dialect: str, names_only: bool) -> Tokens:
    kept = []
    for element in items(tokens):
        if element[0].word == "LIKE":
            kept.append(element[: name_end(element, 1)])
        elif (key := _key(element)) is not None:
            kept.append([] if names_only else key)
        elif not _is_constraint(element):
            kept.append(element[:1] if names_only else _column(element, dialect))
    return listed([element for element in kept if element])


def _split_query(tokens: Tokens, start: int) -> tuple[Tokens, Tokens]:
    """Return what comes before the query of a CREATE, and the query."""
    for index in outermost(tokens, start):
        if match(tokens, "AS (* SELECT|WITH|VALUES|FROM|TABLE|PIVOT|UNPIVOT", index):
            query = tokens[index + 1 :]
        elif match(tokens, "(* SELECT", index) or match(tokens, "WITH _ AS (", index):
            query = tokens[index:]
        else:
            continue
        tails = (i for i in outermost(query) if any(match(query, p, i) for p in _AFTER_QUERY))
        return tokens[:index], query[: next(tails, None)]
    return tokens, []


def _origin(tokens: Tokens, start: int) -> Tokens | None:
    """Return the clause that makes a table after another; None if there is one we cannot read."""
    for index in outermost(tokens, start):
        if end := match(tokens, "AS? DEEP|SHALLOW? CLONE|COPY OF? <name>", index):
            if not match(tokens, "COPY GRANTS|TAGS", index):
                return sql("CLONE %", tokens[skip(tokens, "AS? DEEP|SHALLOW? _ OF?", index) : end])
        elif end := match(tokens, "LIKE <name>", index):
            return tokens[index:end]
        elif end := match(tokens, "PARTITION OF <name>", index):
            return sql("% DEFAULT", tokens[index:end])
        elif end := match(tokens, "INHERITS ()", index):
            return tokens[index:end]
        elif match(tokens, "AS PARQUET|ORC|TEXTFILE|AVRO|INPUTFORMAT|SEQUENCEFILE|RCFILE", index):
            continue
        elif end := match(tokens, "AS <name> WITH DATA", index):
            return sql("AS SELECT * FROM %", tokens[index + 1 : end - 2])
        elif match(tokens, "AS <name> WITH|ENGINE|$", index) and tokens[index - 1].word not in (
            "STORED",
            "STORE",
            "DEFINED",
        ):
            if tokens[index + 1].word not in ("NODE", "EDGE", "FILETABLE"):
                return sql("LIKE %", tokens[index + 1 : name_end(tokens, index + 1)])
        elif match(tokens, "AS (", index) and tokens[index - 1].word != "STORE":
            return None
    return []


def plain_create(tokens: Tokens, dialect: str) -> Tokens | None:
    """Return a CREATE TABLE or VIEW without its options, or None if that would lose lineage."""
    kind = object_index(tokens)
    if kind is None or tokens[kind].word not in ("TABLE", "VIEW"):
        return None
    modifiers = tokens[:kind]
    head = "CREATE"
    head += " OR REPLACE" * holds(modifiers, ("REPLACE", "ALTER", "REFRESH"))
    head += " TEMPORARY" * holds(modifiers, _TEMPORARY)
    head += " MATERIALIZED" * holds(modifiers, ("MATERIALIZED",))
    name = skip(tokens, "IF NOT EXISTS", kind + 1)
    after = name_end(tokens, name)
    if after == name:
        return None
    options, query = _split_query(tokens, after)
    plain = sql(f"{head} %", tokens[kind:after])
    after = skip(options, "ON CLUSTER _", after)
    if query and (end := match(options, "TO <name>", after)):  # ClickHouse
        return sql("% TO % AS %", plain, options[after + 1 : end], query)
    # Teradata and Snowflake may put options before the columns.
    opening = find(options, "(", after) if match(options, ",|COPY", after) else after
    columns: Tokens = []
    if opening is not None and at(options, opening).word == "(":
        columns = _elements(inside(options, opening), dialect, names_only=bool(query))
        after = group_end(options, opening)
    if not query and (partitions := find(options, "PARTITIONED BY (", after)):
        typed = [item for item in items(inside(options, partitions + 2)) if match(item, "_ <name>")]
        columns = listed(
            [part for part in (columns, *(_column(c, dialect) for c in typed)) if part]
        )
    if columns:
        plain += sql("( % )", columns)
    if query:
        return sql("% AS %", plain, query)
    origin = _origin(tokens, after)
    if origin is None or holds(tokens[after:], ("SELECT", "REPLICA")):
        return None
    if tokens[kind].word == "VIEW":  # Spark's view of files
        return (
            sql("CREATE TABLE %", plain[len(head.split()) + 1 :])
            if match(tokens, "USING", after)
            else None
        )
    return plain + origin


def _added(action: Tokens, dialect: str) -> list[Tokens]:
    start = skip(action, "ADD COLUMN|COLUMNS?")
    if start == 1 and match(action, _NOT_ADDING_COLUMNS, start):
        return []
    start = skip(action, "IF NOT EXISTS", start)
    elements = items(inside(action, start)) if at(action, start).word == "(" else [action[start:]]
    added = []
    for element in filter(None, elements):
        if (key := _key(element)) is not None:
            added += [sql("ADD CONSTRAINT k %", key)] if key else []
        elif not _is_constraint(element):
            column = element[: find(element, "FIRST|AFTER", 2)]
            added.append(sql("ADD COLUMN %", _column(column, dialect)))
    return added


def _dropped(action: Tokens) -> list[Tokens]:
    start = skip(action, "DROP COLUMN|COLUMNS?")
    named = start > 1
    start = skip(action, "IF EXISTS", start)
    if start == len(action) or (not named and action[start].word in _NOT_DROPPING_COLUMNS):
        return []
    columns = items(inside(action, start)) if action[start].word == "(" else [action[start:]]
    return [sql("DROP COLUMN %", column[: name_end(column, 0)]) for column in columns]


def _plain_actions(action: Tokens, dialect: str, kin: str) -> list[Tokens]:
    word = action[0].word
    if word == "ADD":
        return _added(action, dialect)
    if word == "DROP":
        # In T-SQL a bare name is a constraint.
        return [] if kin == "tsql" and not match(action, "DROP COLUMN") else _dropped(action)
    if match(action, "RENAME CONSTRAINT|INDEX|KEY|PARTITION|SUBPARTITION _ _"):
        return []
    if end := match(action, "RENAME COLUMN? IF? EXISTS? <name> TO _ $"):
        return [sql("RENAME COLUMN % TO %", action[end - 3 : end - 2], action[end - 1 :])]
    if word == "RENAME":
        return [sql("RENAME TO %", action[skip(action, "RENAME TO|AS?") :])]
    if end := match(action, "CHANGE COLUMN? _ _"):
        old, new = action[end - 2 : end - 1], action[end - 1 : end]
        keeps = old[0].text == new[0].text or new[0].word in ("TYPE", "COMMENT", "SET", "DROP")
        return [] if keeps else [sql("RENAME COLUMN % TO %", old, new)]
    return [action] if match(action, "SWAP WITH") else []


def _moved_rows(table: Tokens, rest: Tokens) -> list[Tokens] | None:
    """Say an ALTER TABLE that moves rows as the statement that would move them."""

    def copy(target: Tokens, source: Tokens) -> Tokens:
        return sql("INSERT INTO % SELECT * FROM %", target, source)

    def name_after(pattern: str) -> Tokens:
        index = find(rest, pattern)
        start = len(rest) if index is None else match(rest, pattern, index)
        return rest[start : name_end(rest, start)]

    if match(rest, "EXCHANGE") and (other := name_after("WITH TABLE")):
        return [copy(table, other)]
    if match(rest, "SWITCH|MOVE PARTITION|TO") and (other := name_after("TO TABLE?")):
        return [] if other[0].word in ("DISK", "VOLUME") else [copy(other, table)]
    if match(rest, "APPEND|REPLACE|ATTACH FROM|PARTITION") and (other := name_after("FROM")):
        return [copy(table, other)]
    if match(rest, "ATTACH PARTITION <name> FOR|DEFAULT"):
        return [copy(table, name_after("PARTITION"))]
    if match(rest, "UPDATE _ ="):
        return [sql("UPDATE % SET %", table, rest[1:])]
    if match(rest, "DELETE WHERE"):
        return [sql("DELETE FROM % %", table, rest[1:])]
    if match(rest, "MODIFY QUERY"):
        return [sql("CREATE OR REPLACE VIEW % AS %", table, rest[2:])]
    if match(rest, "SET SCHEMA _ $"):
        return [sql("ALTER TABLE % RENAME TO %", table, rest[2:] + dotted(table[-1:]))]
    return None


def _refilled(table: Tokens, action: Tokens) -> Tokens:
    """Say a change of type whose USING takes the values from elsewhere as an UPDATE."""
    end, using = match(action, "ALTER COLUMN? _"), find(action, "USING")
    if not (end and using and find(action, "TYPE")):
        return []
    column, value = action[end - 1 : end], action[using + 1 :]
    is_cast = name_at(column, 0) in (name_at([token], 0) for token in value)
    return [] if is_cast else sql("UPDATE % SET % = %", table, column, value)


def plain_alter(tokens: Tokens, kind: int, dialect: str, kin: str) -> list[Tokens]:
    """Return one statement for each action of an ALTER that changes lineage."""
    start = skip(tokens, "IF? EXISTS? ONLY?", kind + 1)
    end = name_end(tokens, start)
    table = tokens[start:end]
    if tokens[kind].word == "VIEW" and find(tokens, "AS (* SELECT|WITH", end):
        return [sql("CREATE OR REPLACE %", tokens[kind:])]
    rest = tokens[skip(tokens, "WITH CHECK|NOCHECK", skip(tokens, "ON CLUSTER _", end)) :]
    if (moved := _moved_rows(table, rest)) is not None:
        return moved
    updates = [update for action in items(rest) if (update := _refilled(table, action))]
    actions: list[Tokens] = []
    verb: Tokens = []
    lists_columns = not match(rest, f"ADD|DROP {_NOT_ADDING_COLUMNS}")
    for action in items(rest):
        if match(action, "ADD|DROP|RENAME|ALTER|MODIFY|CHANGE|SET|SWAP|OWNER|ENABLE|DISABLE _"):
            verb = (
                action[: skip(action, "_ COLUMN|CONSTRAINT?")]
                if action[0].word == "DROP"
                else action[:1]
            )
        elif match(verb, "ADD|DROP") and lists_columns:  # ADD a INT, b INT
            action = verb + action
        actions += _plain_actions(action, dialect, kin)
    if kin in ("tsql", "oracle"):  # where ADD takes no COLUMN
        actions = [a[:1] + a[2:] if match(a, "ADD COLUMN") else a for a in actions]
    return [*(sql("ALTER TABLE % %", table, action) for action in actions), *updates]
