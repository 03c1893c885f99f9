"""From the names that people write to ids, and from ids to short names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from .errors import KonstructError

if TYPE_CHECKING:
    from .store import Store

MAX_CANDIDATES = 10
_FILE = re.compile(r".*(/|\.(csv|tsv|parquet|json|jsonl|gz|xlsx|\*)$)")


def _suffixes(name: str) -> Iterator[str]:
    """Yield the ways to shorten a dotted name, shortest first."""
    parts = [name] if _FILE.match(name) else name.split(".")
    for size in range(1, len(parts) + 1):
        yield ".".join(parts[-size:])


class Names:
    def __init__(self, store: "Store") -> None:
        self._store = store
        self._ids = {id for (id,) in store.rows("SELECT id FROM relation")}
        self._by_last_part: defaultdict[str, list[str]] = defaultdict(list)
        for id in self._ids:
            self._by_last_part[id.rpartition(".")[2]].append(id)
        self._by_alias: defaultdict[str, list[str]] = defaultdict(list)
        self._aliases: defaultdict[str, list[str]] = defaultdict(list)
        for id, name in sorted(set(store.rows("SELECT relation, lower(name) FROM alias"))):
            if id in self._ids:
                self._by_alias[name].append(id)
                self._aliases[id].append(name)
        self._short: dict[str, str] = {}

    def relations(self, name: str) -> list[str]:
        """An id wins over a dbt name, and that over a suffix."""
        if name in self._ids:
            return [name]
        return self._by_alias.get(name) or self._by_suffix(name)

    def _by_suffix(self, name: str) -> list[str]:
        ending, namesakes = f".{name}", self._by_last_part.get(name.rpartition(".")[2], ())
        return [
            id for id in namesakes if id == name or (id.endswith(ending) and not _FILE.match(id))
        ]

    def columns(self, name: str) -> list[str]:
        splits = [(name[:at], name[at + 1 :]) for at, char in enumerate(name) if char == "."]
        # If the relation that the name means lacks the column, a namesake may have it.
        for find in (self.relations, self._by_suffix):
            ids = [f"{id}.{column}" for relation, column in splits for id in find(relation)]
            if found := self._store.values('SELECT id FROM "column" WHERE id IN ?', ids):
                return found
        return self._store.values('SELECT id FROM "column" WHERE name IN ?', [name])

    def resolve(self, written: str, want: str) -> str:
        name = written.strip().lower()
        found = self._find(name, want) or self._find(re.sub(r'["`\[\]]', "", name), want)
        if not found and (defined := self._defined_in(name)):
            if want == "column":
                raise KonstructError(self._unknown(written, defined[0], want))
            found = defined
        if name in found or len(found) == 1:
            return name if name in found else found[0]
        if found:
            listed = sorted(map(self.short, found))
            more = f"\n  and {len(listed) - MAX_CANDIDATES} more" * (len(listed) > MAX_CANDIDATES)
            lines = "".join(f"\n  {candidate}" for candidate in listed[:MAX_CANDIDATES])
            raise KonstructError(f"'{written}' is ambiguous. Write one of:{lines}{more}")
        raise KonstructError(self._unknown(written, name, want))

    def _find(self, name: str, want: str) -> list[str]:
        relations = self.relations(name)
        if want == "relation" or (relations and "." not in name):
            return [] if want == "column" else relations
        found = [*(relations if want == "any" else ()), *self.columns(name)]
        others = self._others if want == "any" and not found else []
        exact = [id for id in others if id.lower() == name]
        endings = f".{name}", f"/{name}"
        return found or exact or [id for id in others if id.lower().endswith(endings)]

    def _defined_in(self, path: str) -> list[str]:
        """A shell completes a file's path, and `git diff` prints it."""
        query = """
            SELECT DISTINCT relation FROM (
                SELECT relation, file FROM declared
                UNION ALL SELECT relation, file FROM writes JOIN statement ON id = statement)
            WHERE ends_with('/' || lower(file), ?) ORDER BY ALL"""
        ending = "/" + path.replace("\\", "/").removeprefix("./")
        found = self._store.connection.execute(query, [ending]).fetchall()
        return [id for (id,) in found if id in self._ids]

    @cached_property
    def _others(self) -> list[str]:
        return self._store.values("SELECT test FROM data_test UNION SELECT id FROM task")

    @cached_property
    def _plain_tests(self) -> set[str]:
        """The tests whose last name is that of no other test, task or column."""
        return set(
            self._store.values("""
                WITH named AS (
                    SELECT id, lower(regexp_extract(id, '[^./]*$')) AS name
                    FROM (SELECT test FROM data_test UNION SELECT id FROM task) t(id))
                SELECT min(id) FROM named ANTI JOIN "column" USING (name)
                GROUP BY name HAVING count(*) = 1""")
        )

    def _test_name(self, id: str) -> str | None:
        """dbt's own name for a test, where that means nothing else."""
        name = id.split(".", 2)[-1]
        is_plain = id.startswith("test.") and "." not in name and id in self._plain_tests
        return name if is_plain and not self.relations(name.lower()) else None

    def _unknown(self, written: str, name: str, want: str) -> str:
        owner, _, column = name.rpartition(".")
        owners = self.relations(owner) if want != "relation" else []
        if want == "column" and (relations := self.relations(name)):
            example = self._columns_of(relations)[:1] or [f"{name}.COLUMN"]
            return f"'{written}' is a relation. Name a column, such as {self.short(example[0])}."
        if owners:
            near = _nearest(
                column, {c: c.rpartition(".")[2] for c in self._columns_of(owners)}.items()
            )
            problem = f"{self.short(owners[0])} has no column '{column}'."
        else:
            last = {id: [*_suffixes(id), *self._aliases[id]] for id in self._ids}
            spellings = [(id, spelling) for id, names in last.items() for spelling in names]
            near = _nearest(name, spellings) if want != "column" else []
            if want != "relation" and not near:
                columns = self._columns_of(_nearest(owner, spellings) if owner else list(self._ids))
                near = _nearest(column, ((id, id.rpartition(".")[2]) for id in columns))
            noun = "column or relation" if want == "any" else want
            problem = f"There is no {noun} called '{written}'."
        if near:
            return f"{problem} Did you mean {' or '.join(map(self.short, near))}?"
        listing = f"describe {self.short(owners[0])}" if owners else "list models"
        return f"{problem} `konstruct {listing}` shows what there is."

    def _columns_of(self, relations: list[str]) -> list[str]:
        query = 'SELECT "column" FROM has_column WHERE relation IN ? ORDER BY relation, position'
        return self._store.values(query, relations)

    def split(self, column: str) -> tuple[str, str]:
        """Return the relation and the name of a column. Either may hold dots."""
        at = len(column)
        while (at := column.rfind(".", 0, at)) >= 0:
            if column[:at] in self._ids:
                return column[:at], column[at + 1 :]
        return "", column

    def short(self, id: str) -> str:
        """Return the shortest name that means `id` alone."""
        if id not in self._ids:
            if test := self._test_name(id):
                return test
            relation, name = self.split(id)
            return f"{self.short(relation)}.{name}" if relation else id
        if id not in self._short:
            spellings = sorted(
                [*self._aliases[id], *_suffixes(id)], key=lambda name: name.count(".")
            )
            self._short[id] = next(name for name in spellings if self.relations(name) == [id])
        return self._short[id]


def _nearest(name: str, spellings: Iterable[tuple[str, str]]) -> list[str]:
    """Return the ids of up to three spellings that look like `name`."""
    from difflib import get_close_matches

    ids = defaultdict(list)
    for id, spelling in sorted(spellings):
        ids[spelling].append(id)
    close = get_close_matches(name, ids, cutoff=0.6) or [s for s in ids if name and name in s]
    return list(dict.fromkeys(id for spelling in close for id in ids[spelling]))[:3]
