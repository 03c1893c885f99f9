"""Seeded random DuckDB queries over three small tables."""

import random

TABLES = {name: ["id", "a", "b", f"{name}_only"] for name in ("t1", "t2", "t3")}
SCHEMA = "".join(
    f"CREATE TABLE {name} (id BIGINT PRIMARY KEY, {' BIGINT, '.join(columns[1:])} BIGINT);\n"
    for name, columns in TABLES.items()
)


def fill(connection, seed):
    rng = random.Random(seed)
    connection.execute(SCHEMA)
    for name in TABLES:
        rows = [[id, *(rng.choice([0, 1, 2, 3, 4, "NULL"]) for _ in range(3))] for id in range(8)]
        values = ", ".join(f"({', '.join(map(str, row))})" for row in rows)
        connection.execute(f"INSERT INTO {name} VALUES {values}")


class Generator:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.count = 0
        self.ctes = {}

    def name(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def statement(self):
        """Return a query and its columns."""
        self.ctes, texts = {}, []
        for _ in range(self.rng.randint(0, 2)):
            sql, columns = self.query(1)
            texts.append(f"{(name := self.name('cte'))} AS ({sql})")
            self.ctes[name] = columns
        sql, columns = self.query(2)
        return (f"WITH {', '.join(texts)} {sql}" if texts else sql), columns

    def query(self, depth):
        if self.rng.random() < 0.15:
            operator = self.rng.choice(["UNION", "UNION ALL", "EXCEPT", "INTERSECT"])
            (left, columns), (right, _) = self.select(depth - 1, 2), self.select(depth - 1, 2)
            return f"({left}) {operator} ({right})", columns
        return self.select(depth)

    def table(self, depth):
        if depth > 0 and self.rng.random() < 0.3:
            sql, columns = self.query(depth - 1)
            return f"({sql})", columns
        return self.rng.choice([*TABLES.items(), *self.ctes.items(), *self.ctes.items()])

    def sources(self, depth):
        """Return a FROM clause, the ways to name its columns, and those of its first table."""
        rng, entries, text = self.rng, [], ""
        for _ in range(rng.choice([1, 1, 2, 2, 3])):
            (table, columns), alias = self.table(depth), self.name("s")
            if not entries:
                text = f"{table} AS {alias}"
            else:
                other, theirs = rng.choice(entries)
                side = rng.choice(["", "", "LEFT", "LEFT", "RIGHT", "FULL"])
                own = rng.choice([columns[0], *columns])
                test = f"{alias}.{own} = {other}.{rng.choice([theirs[0], *theirs])}"
                text += f" {side} JOIN {table} AS {alias} ON {test}"
            entries.append((alias, columns))
        names = [column for _, columns in entries for column in columns]
        spellings = [
            column if names.count(column) == 1 and rng.random() < 0.5 else f"{alias}.{column}"
            for alias, columns in entries
            for column in columns
        ]
        return text, spellings, entries[0]

    def value(self, columns, depth=2):
        rng = self.rng
        if depth == 0 or rng.random() < 0.45:
            return rng.choice(columns)
        a, b = self.value(columns, depth - 1), self.value(columns, depth - 1)
        return rng.choice(
            [
                f"({a} {rng.choice('+-*')} {b})",
                f"COALESCE({a}, {b})",
                f"CASE WHEN {rng.choice(columns)} > 1 THEN {a} ELSE {b} END",
                f"NULLIF({a}, 2)",
            ]
        )

    def test(self, columns):
        rng = self.rng
        qualified = [column for column in columns if "." in column]
        table, alias = rng.choice(list(TABLES)), self.name("s")
        roll = rng.random()
        if roll < 0.15:
            return f"{rng.choice(columns)} IN (SELECT {alias}.a FROM {table} {alias} WHERE b > 0)"
        if roll < 0.3 and qualified:
            return f"EXISTS (SELECT 1 FROM {table} {alias} WHERE a = {rng.choice(qualified)})"
        return f"{self.value(columns, 1)} {rng.choice(['>', '<>', '<=', '='])} {rng.randint(1, 3)}"

    def select(self, depth, width=None):
        rng = self.rng
        sources, columns, (first, own) = self.sources(depth)
        where = f" WHERE {self.test(columns)}" if rng.random() < 0.35 else ""
        if width is None and rng.random() < 0.15:
            return f"SELECT {first}.* FROM {sources}{where}", own
        names = [self.name("c") for _ in range(width or rng.randint(2, 4))]
        values = [self.value(columns) for _ in names]
        start, end, roll = "SELECT", "", rng.random()
        if roll < 0.25:
            keys = rng.randint(0, len(names) - 1)
            for at in range(keys, len(names)):
                values[at] = rng.choice([f"SUM({values[at]})", f"MAX({values[at]})", "COUNT(*)"])
            spelled = [rng.choice([str(at + 1), values[at], names[at]]) for at in range(keys)]
            end = f" GROUP BY {rng.choice([', '.join(spelled), 'ALL'])}" if keys else ""
        elif roll < 0.35:
            start = "SELECT DISTINCT"
        elif roll < 0.45:
            values[-1] = f"SUM({values[-1]}) OVER (PARTITION BY {rng.choice(columns)})"
        elif roll < 0.55:
            window = f"PARTITION BY {values[0]} ORDER BY {', '.join(values[1:])}"
            end = f" QUALIFY ROW_NUMBER() OVER ({window}) = 1"
        elif roll < 0.62:
            end = " ORDER BY ALL LIMIT 4"
        elif roll < 0.72:
            values[-1] = f"{names[0]} + 1"
        listed = ", ".join(f"{value} AS {name}" for value, name in zip(values, names, strict=True))
        return f"{start} {listed} FROM {sources}{where}{end}", names
