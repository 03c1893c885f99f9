"""An explore is a relation that joins views. Its columns are named `view__field`."""

import re
from functools import partial

from ..bi.sql import Text
from . import causes
from .context import Context, substituted
from .model import Merged, members
from .syntax import Block, Value
from .tables import sources, with_tables

_JOINS = {
    "left_outer": "LEFT JOIN",
    "inner": "JOIN",
    "full_outer": "FULL JOIN",
    "cross": "CROSS JOIN",
}
_RAW_COLUMN = re.compile(
    r"""'[^']*'|(?<![\w.{])(\$\{TABLE\}|\w+)\.(\w+|"[^"]+"|`[^`]+`)(?![\w(])"""
)
MAX_SET_DEPTH = 10


class Explore:
    def __init__(self, context: Context, explore: Merged) -> None:
        self._context = context
        self._explore = explore
        self._members = dict(members(explore))
        self.base = next(iter(self._members))
        # The views that its conditions name, but that only an imported definition can have joined.
        self._unjoined: dict[str, None] = {}

    def view(self, alias: str) -> Merged:
        block = self._explore.block
        member = self._members.get(alias or self.base) or Block(
            "join", alias, block.file, block.line
        )
        return self._context.model.view_of(member)

    def column(self, field: str) -> str:
        """Return the column of the explore that `field` means."""
        alias, _, name = field.lower().rpartition(".")
        return f"{alias or self.base}__{self._context.present_name(self.view(alias), name)}"

    def query(self) -> Text:
        context, block = self._context, self._explore.block
        quoted = context.quoted
        joins = [self._join(alias, join) for alias, join in list(self._members.items())[1:]]
        tests = self._filters()
        items = [
            (f"{quoted(alias)}.{quoted(name)} AS {self._output(alias, name)}", member)
            for alias, member in self._members.items()
            for name in self._offered(alias)
        ]
        text = Text().add("SELECT" if items else "SELECT 1 AS row_marker", block.line)
        for at, (item, member) in enumerate(items, 1):
            text.add(item + "," * (at < len(items)), self._line(member))
        text.add(f"FROM {self._input(self.base)}", block.line)
        for alias in self._unjoined:
            text.add(f", {self._input(alias)}", block.line)
        # Looker orders the joins itself, by what each needs.
        for _, clause, member in _in_order(joins):
            text.add(clause, self._line(member.values.get("sql_on") or member))
        for at, (test, place) in enumerate(tests):
            text.add(f"{'AND' if at else 'WHERE'} {test}", self._line(place))
        return text

    def _output(self, alias: str, name: str) -> str:
        return self._context.quoted(f"{alias}__{name}")

    def _line(self, place: Block | Value) -> int:
        block = self._explore.block
        return place.line if place.file == block.file else block.line

    def _input(self, alias: str) -> str:
        return f"{self._context.relation(self.view(alias))} AS {self._context.quoted(alias)}"

    def _offered(self, alias: str) -> list[str]:
        """Return the fields that people can pick, and those that other LookML names."""
        context, view, member = self._context, self.view(alias), self._members[alias]
        names = list(context.fields(view))
        for block in dict.fromkeys([member, self._explore.block]):
            if "fields" in block.lists:
                own = alias if block.kind == "join" else self.base
                chosen = self._chosen(block.texts("fields"), own, alias, 0)
                names = [name for name in names if name in chosen]
        if view.missing:
            prefix = f"{alias}."
            names += sorted(w.removeprefix(prefix) for w in context.words if w.startswith(prefix))
        return [
            name
            for name in dict.fromkeys(names)
            if name in context.fields(view) or _may_be_field(context, view, name)
        ]

    def _chosen(self, entries: list[str], own: str, alias: str, depth: int) -> set[str]:
        """Return the fields of `alias` among `entries`, which are written in the view `own`."""
        fields = self._context.fields(self.view(alias))
        added: set[str] = set()
        removed: set[str] = set()
        for entry in map(str.lower, entries):
            owner, _, name = entry.removeprefix("-").rpartition(".")
            found: set[str] = set()
            sets = {b.name.lower(): b for b in self.view(owner or own).block.all("set")}
            if name.endswith("*") and name[:-1] in sets and depth < MAX_SET_DEPTH:
                found = self._chosen(
                    sets[name[:-1]].texts("fields"), owner or own, alias, depth + 1
                )
            elif name in ("all_fields*", f"{alias}*") and owner in ("", alias):
                found = set(fields)
            elif (owner or own) == alias:
                found = {n for n, (block, _) in fields.items() if name in (n, block.name.lower())}
            (removed if entry.startswith("-") else added).update(found)
        return added - removed

    def _join(self, alias: str, join: Block) -> tuple[str, str, Block]:
        keyword = _JOINS.get(join.text("type"), "LEFT JOIN")
        test = self._condition(join.values.get("sql_on"), alias)
        if key := join.values.get("foreign_key") or join.values.get("sql_foreign_key"):
            fields = self._context.fields(self.view(alias))
            keys = [n for n, (block, _) in fields.items() if block.text("primary_key") == "yes"]
            left = "${" + key.text + "}" if "foreign_key" in join.values else key.text
            if keys:
                test = self._condition(key._replace(text=f"{left} = ${{{alias}.{keys[0]}}}"), alias)
            else:
                self._context.gap(key, causes.UNDEFINED, f"{alias} has no primary key to join on")
        elif (own := join.values.get("sql")) and (on := re.search(r"(?is)\sON\s(.*)", own.text)):
            test = self._condition(own._replace(text=on[1]), alias) if "{%" not in own.text else ""
            if not test:
                self._context.gap(own, causes.NOT_FOLLOWED, f"the `sql` of the join {alias}")
        if test and keyword != "CROSS JOIN":
            return alias, f"{keyword} {self._input(alias)} ON {test}", join
        return alias, f", {self._input(alias)}", join

    def _filters(self) -> list[tuple[str, Value]]:
        block = self._explore.block
        values = [block.values.get(key) for key in ("sql_always_where", "sql_always_having")]
        values += [join.values.get("sql_where") for join in block.all("join")]
        for always in block.all("always_filter", "conditionally_filter"):
            for name, default in always.filters:
                # People must filter on the field, but may change the value.
                if not self._context.is_input(
                    self.view(name.rpartition(".")[0].lower()), name.rpartition(".")[2]
                ):
                    values.append(default._replace(text=f"MATCHES_FILTER(${{{name}}}, '{name}')"))
        for access in block.all("access_filter"):
            if field := access.values.get("field"):
                attribute = re.sub(r"\W", "", access.text("user_attribute"))
                values.append(
                    field._replace(text=f"${{{field.text}}} = LOOKER_PARAMETER('{attribute}')")
                )
        tests = [(self._condition(value, self.base), value) for value in values if value]
        return [(f"({test})" if len(tests) > 1 else test, value) for test, value in tests if test]

    def _condition(self, value: Value | None, own: str) -> str:
        """Return a test that holds where any of the texts of `value` does."""
        if value is None:
            return ""
        context, tests = self._context, []
        for rendered in context.render(value, self.view):
            for text in with_tables(context, self.view(own), rendered):
                text = _RAW_COLUMN.sub(partial(self._raw_column, own), text)
                text = substituted(text, self._field).strip()
                text += "\n" * ("--" in text or "#" in text)
                if text.strip() and context.parses(
                    f"SELECT 1 WHERE {text}", value, self._explore.name
                ):
                    tests.append(text)
        return tests[0] if len(tests) == 1 else " OR ".join(f"({test})" for test in tests)

    def _field(self, alias: str, name: str) -> str:
        context = self._context
        if context.is_input(self.view(alias), name):
            return f"LOOKER_PARAMETER('{name}')"
        if alias and alias not in self._members:
            self._unjoined[alias] = None
        name = context.present_name(self.view(alias), name)
        return f"{context.quoted(alias or self.base)}.{context.quoted(name)}"

    def _raw_column(self, own: str, found: re.Match[str]) -> str:
        """A condition may name a column of a view's table, which need not be a field."""
        alias = own if found[1] == "${TABLE}" else (found[1] or "").lower()
        tables = sources(self._context, self.view(alias)) if alias in self._members else []
        queries = [f"SELECT {table.alias}.{found[2]} FROM {table.text}" for table in tables]
        return f"({' UNION ALL '.join(queries)})".replace("\nAS ", " AS ") if queries else found[0]


def _may_be_field(context: Context, view: Merged, name: str) -> bool:
    return name != "sql_table_name" and "." not in name and not context.is_input(view, name)


def _in_order(joins: list[tuple[str, str, Block]]) -> list[tuple[str, str, Block]]:
    ordered, waiting = [], list(joins)
    while waiting:
        aliases = {alias for alias, _, _ in waiting}
        ready = (
            join
            for join in waiting
            if not (aliases - {join[0]})
            & set(re.findall(r"(\w+)\W?\.", join[1].partition(" ON ")[2].lower()))
        )
        ordered.append(next(ready, waiting[0]))
        waiting.remove(ordered[-1])
    return ordered
