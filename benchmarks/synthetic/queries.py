"""One model's SQL, with where each of its columns comes from."""

# ruff: noqa: SIM905 (lists of words read better as text)
from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import replace

from .relations import START_DATE, TYPES, Column, Relation, Table, templated

MIN_WIDTH, MAX_WIDTH = 15, 40
KIND_WEIGHTS = {"id": 2, "int": 3, "num": 5, "text": 5, "time": 2, "date": 1, "bool": 1}
NOUNS = {
    "id": "id key ref".split(),
    "int": "count quantity units days attempts seats visits".split(),
    "num": "amount price cost fee tax margin balance rate score revenue".split(),
    "text": "status name category channel region code tier segment".split(),
    "time": "created_at updated_at closed_at seen_at sent_at".split(),
    "date": "date due_date start_date end_date".split(),
    "bool": "flag enabled verified active".split(),
}
ENTITIES = """order customer invoice payment shipment account product store campaign
ticket contract refund vendor device lead plan coupon claim employee visit quote carrier
budget review asset transfer booking parcel member license""".split()
ADJECTIVES = """net gross first last total base local billed open prior daily paid
expected adjusted primary current monthly booked final initial""".split()
VALUES = """new active paused closed won lost web store partner gold silver trial
pending failed north south east west""".split()
MACROS = """\
{% macro cents_to_units(amount) -%}
round({{ amount }} / 100.0, 2)
{%- endmacro %}

{% macro safe_divide(top, bottom) -%}
{{ top }} / nullif({{ bottom }}, 0)
{%- endmacro %}
"""


def pick(rng: random.Random, columns: Sequence[Column], *kinds: str) -> Column | None:
    matches = [column for column in columns if column.kind in kinds]
    return rng.choice(matches) if matches else None


def random_kind(rng: random.Random) -> str:
    return rng.choices(list(KIND_WEIGHTS), list(KIND_WEIGHTS.values()))[0]


def fresh_name(rng: random.Random, kind: str, taken: set[str]) -> str:
    while True:
        words = [rng.choice(ADJECTIVES), rng.choice(ENTITIES), rng.choice(NOUNS[kind])]
        name = "_".join(words[rng.randrange(2) :])
        if name not in taken:
            taken.add(name)
            return name


class Select:
    """A select list under construction. New names never shadow an input's."""

    def __init__(self, rng: random.Random, inputs: Sequence[Column]) -> None:
        self.rng = rng
        self.lines: list[str] = []
        self.columns: list[Column] = []
        self.taken = {column.name for column in inputs}

    def add(self, sql: str, kind: str, *inputs: Column, name: str = "") -> None:
        name = name or fresh_name(self.rng, kind, self.taken)
        origins = frozenset(origin for column in inputs for origin in column.origins)
        self.lines.append(f"{sql} as {name}")
        self.columns.append(Column(name, kind, origins))

    def keep(self, column: Column) -> None:
        if any(column.name == kept.name for kept in self.columns):
            self.add(str(column), column.kind, column)
        else:
            self.lines.append(str(column))
            self.columns.append(replace(column, qualifier=""))

    def sql(self, *clauses: str) -> str:
        items = ",\n".join(f"        {line}" for line in self.lines)
        return "\n".join(["    select", items, *(f"    {c}" for c in clauses if c)])


class ModelWriter:
    """Builds one model as a chain of CTEs, tracking where each column comes from."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.ctes: dict[str, str] = {}
        self.uses_macros = rng.random() < 0.3

    def cte(self, name: str, body: str, columns: list[Column], unique: bool) -> Table:
        if name in self.ctes:
            name = f"{name}_{len(self.ctes)}"
        self.ctes[name] = body
        return Table(name, columns, unique)

    def finish(self, last: Table) -> str:
        ctes = ",\n\n".join(f"{name} as (\n{body}\n)" for name, body in self.ctes.items())
        return f"with {ctes}\n\nselect * from {last.name}\n"

    def load(self, parent: Relation) -> Table:
        columns = [
            Column(c.name, c.kind, frozenset({(parent.name, c.name)})) for c in parent.table.columns
        ]
        body = f"    select * from {templated(parent.call, parent.quoted)}"
        name = f"{parent.entity}s" if parent.layer else "source"
        return self.cte(name, body, columns, parent.table.unique)

    def macro(self, name: str, compiled: str, *columns: Column) -> str:
        if not self.uses_macros:
            return compiled
        arguments = ", ".join(f"'{column}'" for column in columns)
        return templated(f"{{{{ {name}({arguments}) }}}}", compiled)

    def predicate(self, column: Column) -> str:
        rng = self.rng
        if column.kind == "text":
            values = ", ".join(f"'{v}'" for v in rng.sample(VALUES, rng.randint(2, 4)))
            return f"{column} {rng.choice(['in', 'not in'])} ({values})"
        if column.kind in ("int", "num"):
            return f"{column} {rng.choice(['>', '>=', '<'])} {rng.randint(0, 5000)}"
        if column.kind in ("time", "date"):
            day = f"20{rng.randint(18, 24)}-{rng.randint(1, 12):02}-01"
            if self.uses_macros:
                day = templated("{{ var('start_date') }}", START_DATE)
            return f"{column} >= date '{day}'"
        return f"not {column}" if column.kind == "bool" else f"{column} is not null"

    def where(self, columns: Sequence[Column], chance: float) -> str:
        if self.rng.random() >= chance:
            return ""
        tested = self.rng.sample(columns, self.rng.randint(1, 3))
        return "where " + " and ".join(self.predicate(column) for column in tested)

    def derive(self, select: Select, columns: Sequence[Column]) -> None:
        """Add one computed column."""
        rng = self.rng
        a, test = rng.choice(columns), rng.choice(columns)
        b = pick(rng, columns, a.kind) or a
        roll = rng.random()
        if roll < 0.15:
            sql = f"case when {self.predicate(test)} then {a} else {b} end"
            select.add(sql, a.kind, test, a, b)
        elif roll < 0.25:
            x, y, z = rng.sample(VALUES, 3)
            arms = f"when {self.predicate(a)} then '{x}' when {self.predicate(test)} then '{y}'"
            select.add(f"case {arms} else '{z}' end", "text", a, test)
        elif roll < 0.35:
            select.add(f"coalesce({a}, {b})", a.kind, a, b)
        elif a.kind == "num" and roll < 0.5:
            select.add(self.macro("safe_divide", f"{a} / nullif({b}, 0)", a, b), "num", a, b)
        elif a.kind == "num":
            sql = f"round({a} * {rng.uniform(0.1, 2):.3f} {rng.choice('+-')} {b}, 2)"
            select.add(sql, "num", a, b)
        elif a.kind == "int":
            select.add(f"coalesce({a}, 0) {rng.choice('+-*')} {b}", "int", a, b)
        elif a.kind == "text":
            select.add(f"concat({a}, '{rng.choice('-/:')}', upper({b}))", "text", a, b)
        elif a.kind in ("time", "date"):
            unit = rng.choice(["day", "week", "month"])
            select.add(f"date_diff('{unit}', {a}, {b})", "int", a, b)
        else:
            select.add(f"({self.predicate(a)} or {self.predicate(test)})", "bool", a, test)

    def project(self, columns: Sequence[Column], derived: int) -> Select:
        """Keep the key and a sample of the other columns, then compute some more."""
        select = Select(self.rng, columns)
        width = self.rng.randint(MIN_WIDTH, MAX_WIDTH)
        kept = min(len(columns) - 1, width - derived - 1)
        for index in [0, *sorted(self.rng.sample(range(1, len(columns)), kept))]:
            select.keep(columns[index])
        while len(select.columns) < max(MIN_WIDTH, 1 + kept + derived):
            self.derive(select, columns)
        return select

    def stage(self, source: Table, entity: str) -> Table:
        select = Select(self.rng, source.columns)
        select.taken.add(f"{entity}_id")
        select.add(source.key.name, "id", source.key, name=f"{entity}_id")
        for column in source.columns[1:]:
            roll = self.rng.random()
            if roll < 0.3:
                select.keep(column)
            elif roll < 0.6:
                select.add(column.name, column.kind, column)
            elif roll < 0.8 and column.kind == "text":
                select.add(f"lower(trim({column}))", "text", column)
            elif roll < 0.8 and column.kind == "num":
                sql = self.macro("cents_to_units", f"round({column} / 100.0, 2)", column)
                select.add(sql, "num", column)
            else:
                kind = "date" if column.kind == "time" else column.kind
                select.add(f"cast({column} as {TYPES[kind].lower()})", kind, column)
        body = select.sql(f"from {source.name}", self.where(source.columns, 0.3))
        return self.cte("renamed", body, select.columns, True)

    def join(self, left: Table, others: Sequence[Table]) -> Table:
        rng = self.rng
        aliased = rng.random() < 0.5 or any(other is left for other in others)
        alias = left.name[0] if aliased else left.name
        own = left.aliased(alias)
        columns = list(own)
        clauses = [f"from {left.name} as {alias}" if aliased else f"from {left.name}"]
        for index, other in enumerate(others, 1):
            alias = f"{other.name[0]}{index}" if aliased else other.name
            target = f"{other.name} as {alias}" if aliased else other.name
            theirs = other.aliased(alias)
            side = rng.choice(["left", "left", "inner"])
            foreign = pick(rng, own[1:], "id") or own[0]
            clauses.append(f"{side} join {target} on {foreign} = {theirs[0]}")
            columns += theirs[1:]
        select = self.project(columns, rng.randint(2, 7))
        unique = left.unique and all(other.unique for other in others)
        body = select.sql(*clauses, self.where(own, 0.4))
        return self.cte("joined", body, select.columns, unique)

    def compute(self, table: Table) -> Table:
        select = self.project(table.columns, self.rng.randint(3, 8))
        body = select.sql(f"from {table.name}", self.where(table.columns, 0.4))
        return self.cte("calculated", body, select.columns, table.unique)

    def window(self, table: Table) -> Table:
        rng, columns = self.rng, table.columns
        select = self.project(columns, 0)
        del select.lines[MAX_WIDTH - 3 :], select.columns[MAX_WIDTH - 3 :]
        part = pick(rng, columns[1:], "id", "text") or table.key
        order = pick(rng, columns, "time", "date") or table.key
        over = f"over (partition by {part} order by {order})"
        for value in rng.sample(columns, rng.randint(1, 3)):
            function = "sum" if value.kind == "num" else rng.choice(["lag", "lead"])
            select.add(f"{function}({value}) {over}", value.kind, value, part, order)
        latest = f"row_number() over (partition by {table.key} order by {order} desc)"
        body = select.sql(f"from {table.name}", f"qualify {latest} = 1")
        return self.cte("latest", body, select.columns, True)

    def aggregate(self, table: Table, width: int) -> Table:
        rng, columns = self.rng, table.columns
        select = Select(rng, columns)
        groups = [pick(rng, columns[1:], "id") or table.key]
        if rng.random() < 0.3 and (extra := pick(rng, columns, "text", "date")):
            groups.append(extra)
        for column in groups:
            select.keep(column)
        select.add("count(*)", "int")
        while len(select.columns) < width:
            a, test = rng.choice(columns), rng.choice(columns)
            if a.kind == "num" and rng.random() < 0.4:
                sql = f"sum(case when {self.predicate(test)} then {a} else 0 end)"
                select.add(sql, "num", a, test)
            elif a.kind in ("num", "int"):
                function = rng.choice(["sum", "avg"]) if a.kind == "num" else "avg"
                select.add(f"{function}({a})", "num", a)
            elif a.kind == "id" and rng.random() < 0.5:
                select.add(f"count(distinct {a})", "int", a)
            else:
                select.add(f"{rng.choice(['min', 'max'])}({a})", a.kind, a)
        by_position = rng.random() < 0.5
        keys = [str(i if by_position else c) for i, c in enumerate(groups, 1)]
        body = select.sql(
            f"from {table.name}", self.where(columns, 0.3), f"group by {', '.join(keys)}"
        )
        return self.cte(f"{table.name}_summary", body, select.columns, len(groups) == 1)

    def union(self, tables: Sequence[Table]) -> Table:
        first = self.project(tables[0].columns, 0)
        branches = [first]
        for table in tables[1:]:
            select = Select(self.rng, table.columns)
            select.add(table.key.name, "id", table.key, name=first.columns[0].name)
            for wanted in first.columns[1:]:
                if match := pick(self.rng, table.columns, wanted.kind):
                    select.add(match.name, wanted.kind, match, name=wanted.name)
                else:
                    null = f"cast(null as {TYPES[wanted.kind].lower()})"
                    select.add(null, wanted.kind, name=wanted.name)
            branches.append(select)
        columns = [
            replace(same[0], origins=frozenset(o for c in same for o in c.origins))
            for same in zip(*(branch.columns for branch in branches), strict=True)
        ]
        body = "\n\n    union all\n\n".join(
            branch.sql(f"from {table.name}") for branch, table in zip(branches, tables, strict=True)
        )
        return self.cte("unioned", body, columns, False)

    def transform(self, parents: Sequence[Relation], mart: bool) -> Table:
        rng = self.rng
        left, *others = (self.load(parent) for parent in parents)
        if rng.random() < 0.1:
            table = self.union([left, *others])
        else:
            others = [
                self.aggregate(other, rng.randint(4, 9)) if rng.random() < 0.25 else other
                for other in others
            ]
            table = self.join(left, [*others, left] if rng.random() < 0.1 else others)
        if rng.random() < 0.4:
            table = self.compute(table)
        if rng.random() < 0.3:
            table = self.window(table)
        if rng.random() < (0.35 if mart else 0.12):
            table = self.aggregate(table, rng.randint(MIN_WIDTH, 25))
        return table
