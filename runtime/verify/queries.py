"""Makes a statement's query safe to run, on copies of its inputs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b

from sqlglot import exp

from ..extraction import UNKNOWN_MACRO
from .bench import CannotRun

_WRITING = (exp.DML, exp.DDL, exp.Into, exp.Lock, exp.Command, exp.NextValueFor)
_ROW_MAKERS = re.compile(
    r"(exploding_)?generate_(series|subscripts|date_array)|range|generator|unnest|flatten"
    r"|(pos)?explode(_outer)?|inline|stack|\w*split\w*|regexp_matches"
    r"|jsonb?_(each|tree|array_elements|object_keys|to_record|populate_record)\w*"
)
_FILE = re.compile(r".*(/|\.(csv|tsv|parquet|jsonl?|ndjson|gz|zst|xlsx|duckdb)$)|@.*", re.I)


@dataclass(frozen=True)
class Query:
    """One reading query, whose tables are named by `copy_name`."""

    tree: exp.Expr
    dialect: str
    reads: list[str]


def function_name(call: exp.Func) -> str:
    return (call.name if isinstance(call, exp.Anonymous) else call.sql_name()).lower()


def copy_name(relation: str) -> str:
    last = re.sub(r"[^a-z0-9]", "_", relation.rpartition(".")[2])[:30]
    return f"konstruct_{last}_{blake2b(relation.encode(), digest_size=4).hexdigest()}"


def reading_query(tree: exp.Expr, dialect: str, reads: Sequence[str]) -> Query:
    """Return `tree` as it reads the copies of `reads`, or refuse it."""
    tree = tree.copy()
    if not isinstance(tree, exp.Query | exp.Values) or tree.find(*_WRITING):
        raise CannotRun("it is not a single reading query")
    for call in tree.find_all(exp.Anonymous):
        if (name := function_name(call)).startswith(UNKNOWN_MACRO):
            raise CannotRun(f"the macro {name.removeprefix(UNKNOWN_MACRO)} is not available")
    used, spelled = set(), set()
    for table in list(tree.find_all(exp.Table)):
        if _is_stored(table, reads):
            parts = [part.name.lower() for part in table.parts]
            relation = _relation(parts, reads)
            used.add(relation)
            spelled.add(tuple(parts[-2:]))
            if not table.alias:
                table.set("alias", exp.TableAlias(this=table.parts[-1].copy()))
            table.set("this", exp.to_identifier(copy_name(relation)))
            for key in ("db", "catalog", "hints", "version", "when", "only", "partition"):
                table.set(key, None)
    for column in tree.find_all(exp.Column):
        if (column.db.lower(), column.table.lower()) in spelled:
            column.set("db", None)
            column.set("catalog", None)
    return Query(tree, dialect, sorted(used))


def _is_stored(table: exp.Table, reads: Sequence[str]) -> bool:
    source = table.this
    if isinstance(source, exp.Func):
        if not _ROW_MAKERS.fullmatch(name := function_name(source)):
            raise CannotRun(f"it reads from {name}(), which may reach files or the network")
        return False
    if isinstance(source, exp.Literal | exp.Var) or _FILE.match(exp.table_name(table).strip('"')):
        raise CannotRun("it reads a file")
    if not isinstance(source, exp.Identifier | exp.Dot):
        return False
    return bool(table.db) or not _is_cte(table, reads)


def _is_cte(table: exp.Table, reads: Sequence[str]) -> bool:
    name = table.name.lower()
    node: exp.Expr = table
    while parent := node.parent:
        visible: Sequence[exp.Expr] = ()
        if isinstance(parent, exp.With):
            # Some dialects need no RECURSIVE, so a name that is no table's is the CTE itself.
            is_table = any(read.rpartition(".")[2] == name for read in reads)
            sees_all = parent.args.get("recursive") or not is_table
            visible = parent.expressions[: None if sees_all else node.index]
        elif (ctes := parent.args.get("with_")) and ctes is not node:
            visible = ctes.expressions
        if any(cte.alias.lower() == name for cte in visible):
            return True
        node = parent
    return False


def _relation(parts: list[str], reads: Sequence[str]) -> str:
    name = ".".join(filter(None, parts))
    if name in reads:
        return name
    for spelling in (name, parts[-1]):
        ending = re.compile(rf"(.*\.)?[#@]*{re.escape(spelling)}")
        if len(found := list(filter(ending.fullmatch, reads))) == 1:
            return found[0]
    raise CannotRun(f"it reads {name}, which is not among its inputs in the lineage")
