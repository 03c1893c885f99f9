"""Turns witnesses into tables."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from operator import or_
from random import Random
from typing import Any

from sqlglot import exp

from ..structure import Expression, Statement
from ..templates import parsed
from .cells import Cell
from .pool import NULL, Pool, members
from .shapes import Shape
from .witness import Row, Witness

# How often a free cell is NULL, or one of the query's constants.
NULLS, CONSTANTS = 0.06, 0.15
OUTPUTS_PER_WITNESS = 16
MAX_COPIES = 40
# How often a witness is repeated with the next value of one key, like a customer's next event.
SEQUELS = 0.4


class Generator:
    def __init__(
        self,
        statement: Statement,
        tables: Mapping[str, Mapping[str, Shape]],
        keys: Mapping[str, Iterable[list[str]]],
        pool: Pool,
        random: Random,
    ) -> None:
        self._statement, self._tables, self._pool, self._random = statement, tables, pool, random
        self._keys = {relation: list(keys[relation]) for relation in tables}
        self._shapes = {f"{r}.{name}": shape for r in tables for name, shape in tables[r].items()}
        self._in_keys = {f"{r}.{name}" for r in tables for key in self._keys[r] for name in key}
        self._joined: set[str] = set()
        self._taken: dict[str, int] = defaultdict(int)
        # `HAVING count(*) > 15` needs that many rows that are alike.
        self._counts = sorted(
            int(node.name) + 1
            for expression in statement.expressions
            if expression.keyword in ("WHERE", "HAVING")
            for node in parsed(expression).find_all(exp.Literal)
            if node.is_int and 2 < int(node.name) < MAX_COPIES
        )

    def tables(self, size: int, targets: Iterable[str], lean: bool) -> dict[str, list[list[Any]]]:
        """Return up to `size` rows for each table, which favour the branches of `targets`.

        In `lean` tables few rows share a key, so that joins stay small.
        """
        wanted = set(targets)
        outputs = [value for _, value in self._statement.assigns]
        favoured = [value for column, value in self._statement.assigns if column in wanted]
        self._taken.clear()
        made: dict[str, list[dict[str, Any]]] = {relation: [] for relation in self._tables}
        for _ in range(size):
            for relation, row in self._rows(favoured or outputs, lean):
                made[relation].append(row)
            if any(len(rows) >= size for rows in made.values()):
                break
        for relation, rows in made.items():
            # A table that no witness reads still gets rows, in case the lineage is wrong.
            rows += [self._values(Row(relation), {}) for _ in range(3 - len(rows))]
        return {relation: self._unique(relation, rows)[:size] for relation, rows in made.items()}

    def _rows(self, outputs: Sequence[Expression], lean: bool) -> list[tuple[str, dict[str, Any]]]:
        random = self._random
        witness = Witness(self._pool, self._shapes, random)
        chosen = random.sample(outputs, min(len(outputs), OUTPUTS_PER_WITNESS))
        witness.search(self._statement.scope, chosen)
        self._joined |= witness.joined
        if lean or random.random() < 0.6:
            witness.merge(force=lean)
        picked = self._pick_pairs(witness.pairs)
        read = [row for row in witness.rows if row.relation in self._tables]
        rows = [(row.relation, self._values(row, picked)) for row in read]
        if lean or not read:
            return rows
        for row in random.choices(read, k=random.choice((0, 0, 1, 1, 2))):
            many = self._counts and random.random() < 0.15
            for _ in range(random.choice(self._counts) if many else random.choice((1, 1, 2))):
                kept = {cell: at for cell, at in picked.items() if self._stays(cell, bool(many))}
                rows.append((row.relation, self._values(row, kept)))
        joined = [cell for cell in picked if cell.column in self._joined]
        if joined and random.random() < SEQUELS:
            cell = random.choice(joined)
            later = members(cell.allowed >> picked[cell] + 1)
            picked[cell] += 1 + later[0] if later else 0
            sequel = [(row.relation, self._values(row, picked)) for row in read]
            rows += [row for row in sequel if row not in rows]
        return rows

    def _stays(self, cell: Cell, is_exact: bool) -> bool:
        """Say whether a row's near copy, which joins the same rows, has the same value here."""
        if cell.column in self._joined or cell.column in self._in_keys:
            return cell.column in self._joined
        return is_exact or self._random.random() < 0.6

    def _pick_pairs(self, tests: Sequence[tuple[Cell, Cell, list[int]]]) -> dict[Cell, int]:
        """Choose for one cell after another, each time dropping the values that no longer fit."""
        pairs = [(a.root, b.root, partners) for a, b, partners in tests if a.root is not b.root]
        left = {cell: cell.allowed for pair in pairs for cell in pair[:2]}
        picked = {}
        for cell in left:
            for one, other, partners in (*pairs, *reversed(pairs)):
                fitting = [at for at in members(left[one]) if partners[at] & left[other]]
                if fitting:
                    left[one] = sum(1 << at for at in fitting)
                    left[other] &= reduce(or_, (partners[at] for at in fitting))
            picked[cell] = self._pick(cell, left[cell])
            left[cell] = 1 << picked[cell]
        return picked

    def _pick(self, cell: Cell, allowed: int) -> int:
        random, pool = self._random, self._pool
        plain = pool.plain.get(cell.shape.spells, pool.plain["text"])
        if cell.column in self._joined or cell.column in self._in_keys:
            # Keys that two witnesses share multiply the rows of a join.
            fresh = ~self._taken[cell.column] & ~NULL
            preferred = [plain & fresh & pool.few, plain & fresh, fresh, ~NULL]
        elif (chance := random.random()) < NULLS:
            preferred = [NULL, plain & pool.few]
        elif chance < NULLS + CONSTANTS and cell.shape.spells == cell.shape.kind:
            preferred = [pool.few & ~plain & ~NULL]
        else:
            preferred = [plain & pool.few, plain, ~NULL]
        at = random.choice(members(next(filter(None, (allowed & p for p in preferred)), allowed)))
        if cell.column in self._joined or cell.column in self._in_keys:
            self._taken[cell.column] |= 1 << at
        return at

    def _values(self, row: Row, picked: dict[Cell, int]) -> dict[str, Any]:
        values = {}
        for name, shape in self._tables[row.relation].items():
            column = f"{row.relation}.{name}"
            if column not in row.cells:
                row.cells[column] = Cell(column, shape, self._pool.valid(shape))
            values[name] = self._value(row.cells[column], picked)
        return values

    def _value(self, cell: Cell, picked: dict[Cell, int]) -> Any:
        root, shape = cell.root, cell.shape
        if root not in picked:
            picked[root] = self._pick(root, root.allowed)
        self._taken[cell.column] |= 1 << picked[root]
        if not picked[root] or not (shape.parts or shape.kind == "json"):
            return self._pool.values[picked[root]]
        parts = {}
        for name, part in shape.parts or (("key", Shape("text")),):
            new = Cell(f"{cell.column}.{name}", part, self._pool.valid(part))
            parts[name] = self._value(cell.parts.setdefault(name, new), picked)
            if not name:
                parts[name] = [parts[name], self._value(new, {})]
        value = parts.get("", parts)
        return json.dumps(value) if shape.kind == "text" else value

    def _unique(self, relation: str, rows: list[dict[str, Any]]) -> list[list[Any]]:
        for key in self._keys[relation]:
            first: dict[str, dict[str, Any]] = {}
            for row in rows:
                if None not in (values := [row.get(name) for name in key]):
                    first.setdefault(repr(values), row)
            rows = list(first.values())
        return [list(row.values()) for row in rows]
