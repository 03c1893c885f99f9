"""Where the rows of a view come from."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..bi import sql
from . import causes
from .context import Context, substituted
from .model import Merged, members
from .syntax import Block, Value

_FLATTENS = re.compile(r"(?i)\b(unnest|flatten|explode\w*|lateral|jsonb?_\w+)\b")
MAX_DEPTH = 20


class Source(NamedTuple):
    """What follows FROM, and the alias in it that `${TABLE}` stands for."""

    text: str
    alias: str


def derived_id(view: Merged) -> str:
    return f"{view.id}__derived"


def views_around(context: Context, view: Merged) -> Callable[[str], Merged]:
    """Return how the SQL of `view` finds another: by its alias in an explore, or by its name."""
    model = context.model

    def find(alias: str) -> Merged:
        if alias in ("", view.name.lower()):
            return view
        joins = model.joins.get(alias, [])
        beside = [
            member
            for explore, member in joins
            if any(model.view_of(block) is view for _, block in members(explore))
        ]
        if beside or (joins and not model.has("view", alias)):
            return model.view_of(beside[0] if beside else joins[0][1])
        return model.find("view", Value(alias, view.block.file, view.block.line))

    return find


def table_names(context: Context, view: Merged, depth: int = 0) -> list[str]:
    """Return what `${view.SQL_TABLE_NAME}` can stand for."""
    if view.block.first("derived_table"):
        return [sql.table(derived_id(view), context.dialect)]
    if (written := view.block.values.get("sql_table_name")) and depth < MAX_DEPTH:
        texts = context.render(written, views_around(context, view), is_table=True)
        found = (name for text in texts for name in with_tables(context, view, text, depth + 1))
        return [name.strip().rstrip(";") for name in found if name.strip()]
    if view.missing:
        context.used[view] = None
        return [sql.table(imported_id(view), context.dialect)]
    return [context.quoted(view.name)]


def imported_id(view: Merged) -> str:
    """Return the stand-in for the table of a view whose definition is elsewhere."""
    return f"{view.id}__imported"


def with_tables(context: Context, view: Merged, text: str, depth: int = 0) -> list[str]:
    """Return `text` with each `${other.SQL_TABLE_NAME}` filled, once for each table it can be."""
    names: dict[str, list[str]] = {}

    def filled(round: int) -> str:
        def replacement(alias: str, name: str) -> str:
            if name.upper() != "SQL_TABLE_NAME":
                return "${" + ".".join(filter(None, [alias, name])) + "}"
            if alias not in names:
                named = Value(alias or view.name, view.block.file, view.block.line)
                other = context.model.find("view", named) if alias else view
                names[alias] = table_names(context, other, depth) or [context.quoted(named.text)]
            return names[alias][round % len(names[alias])].replace("\n", " ")

        return substituted(text, replacement)

    first = filled(0)
    return [first, *map(filled, range(1, max(map(len, names.values()), default=0)))]


def sources(context: Context, view: Merged, depth: int = 0) -> list[Source]:
    own = context.quoted(view.name)
    written = view.block.values.get("sql_table_name")
    is_nested = bool(written and _FLATTENS.match(written.text))
    has_table = written or view.block.first("derived_table")
    if (is_nested or not has_table) and depth < MAX_DEPTH:
        found = [
            source
            for alias, joins in context.model.joins.items()
            for explore, join in joins
            if join.kind == "join" and (is_nested or _FLATTENS.search(join.text("sql")))
            if context.model.view_of(join) is view
            for source in _nested(context, explore, alias, join, written, depth)
        ]
        if found:
            return list(dict.fromkeys(found))
    place = written or Value("", view.block.file, view.block.line)
    texts = [f"{name}\nAS {own}" for name in table_names(context, view)]
    what = f"the table of {view.name}"
    return [Source(t, own) for t in texts if context.parses(f"SELECT 1 FROM {t}", place, what)]


def _nested(
    context: Context, explore: Merged, alias: str, join: Block, table: Value | None, depth: int
) -> list[Source]:
    """Return the source of a view whose rows are the elements of another view's array."""
    own, model = context.quoted(alias), context.model
    if not (written := join.values.get("sql") or table):
        return []
    aliases = dict(members(explore))
    base = next(iter(aliases))

    def views(name: str) -> Merged:
        return model.view_of(aliases.get(name or base) or Block("join", name, *written[1:]))

    found = []
    for text in context.render(written, views):
        read: dict[str, None] = {}
        text = text if "sql" in join.values else f"CROSS JOIN {text} AS {own}"

        def replacement(other: str, name: str, read: dict[str, None] = read) -> str:
            if name == "TABLE":
                return context.quoted(views("").name)
            read[other or base] = None
            return f"{context.quoted(other or base)}.{context.quoted(name)}"

        text = substituted(text, replacement)
        parents = [", ".join(f"{context.relation(views(a))} AS {context.quoted(a)}" for a in read)]
        if not read:
            parents = [parent.text for parent in sources(context, views(""), MAX_DEPTH)]
        for parent in parents:
            if context.parses(f"SELECT 1 FROM {parent} {text}", written, f"the join {alias}"):
                found.append(Source(f"{parent} {text}\n", own))
    if not found:
        context.gap(written, causes.NOT_FOLLOWED, f"the rows of {alias} are not known")
    return found
