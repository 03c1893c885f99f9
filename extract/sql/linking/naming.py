"""Decides when two spellings, such as `orders` and `shop.main.orders`, are one relation."""

import glob
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from ...facts import Facts
from ...inputs import BI_PROPERTY
from ..causes import AMBIGUOUS_RELATION, OTHER_ENVIRONMENT, SAME_BUT_FOR_CASE
from ..dialects import DEFAULT_SCHEMAS, exact_name
from .heads import Placed

_PLACEHOLDER = re.compile(r"\$?\{\w*\}")


def _last(name: str) -> str:
    return name.rpartition(".")[2]


def _ends(long: str, short: str) -> bool:
    return long.endswith(f".{short}")


def _is_open(name: str) -> bool:
    """Whether its database or its schema has a placeholder."""
    return bool(_PLACEHOLDER.search(name.rpartition(".")[0]))


def _agreeing(name: str, known: str) -> int:
    """Return how many parts, other than bare placeholders, fit. It is 0 if one does not."""
    count = 0
    for own, other in zip(name.split(".")[::-1], known.split(".")[::-1], strict=False):
        pieces = _PLACEHOLDER.split(own)
        if not fnmatchcase(other, "*".join(map(glob.escape, pieces))):
            return 0
        count += any(pieces)
    return count


def _kept_apart(names: list[str], item: Placed) -> set[tuple[str, str]]:
    """Two spellings in one statement are two relations, unless dbt fills in the database."""
    database = item.script.target.partition(".")[0] if item.script.is_model else ""
    full = {name: f"{database}.{name}" if name.count(".") == 1 else name for name in names}
    return {(a, b) for a in names for b in names if _last(a) == _last(b) and full[a] != full[b]}


def _warn_of_ambiguity(name: str, ids: list[str], item: Placed, facts: Facts) -> None:
    reason = f"{name} could be {' or '.join(ids)}, and is linked to none"
    line = item.script.line(item.statement.line)
    facts.gap(item.script.file, line, AMBIGUOUS_RELATION, reason, name)


class Names:
    """Maps each spelling to an id: the longest spelling of the same relation."""

    def __init__(self, declared: Iterable[str], placed: list[Placed], facts: Facts) -> None:
        in_bi = {row[0] for row in facts.rows["property"] if row[1] == BI_PROPERTY}
        self._declared = {id for id in declared if id not in in_bi}
        self._defined = set(self._declared)
        self._ids: dict[str, str] = {}
        self._temps: dict[tuple[str, str], str] = {}
        self._apart: set[tuple[str, str]] = set()
        first_use: dict[str, Placed] = {}
        written = set()
        for item in placed:
            statement = item.statement
            names = [name for name in (statement.target, *statement.tables) if name]
            names = [name for name in names if name not in in_bi]
            for name in names:
                first_use.setdefault(name, item)
            if len({*map(_last, names)}) < len({*names}):
                self._apart |= _kept_apart(names, item)
            if statement.action == "create" and statement.kind != "temp":
                self._defined.add(statement.target)
            elif statement.action in ("insert", "merge"):
                written.add(statement.target)
        self._name_temps(placed)
        self._join_partly_known(first_use, facts)
        self._join_spellings(first_use, written, facts)
        if in_bi:
            self._join_production_names(first_use, written, facts)
        self._name_targets(placed, set(first_use) - written)
        self._warn_of_case([item for item in placed if not item.script.is_bi], facts)

    def resolve(self, file: str, name: str) -> str:
        """Return the id of `name`. For `name()`, it is "" unless the repository defines it."""
        if name.endswith("()") and name not in self._defined:
            name = name.removesuffix("()")
            found = [known for known in self._defined if known == name or _ends(known, name)]
            return self._ids.get(found[0], found[0]) if len(found) == 1 else ""
        return self._temps.get((file, name)) or self._ids.get(name, name)

    def _warn_of_case(self, placed: list[Placed], facts: Facts) -> None:
        first: dict[tuple[str, str, int], str] = {}
        warned = set()
        for item in placed:
            script, statement = item.script, item.statement
            for name, exact in statement.spellings:
                # A MySQL server may ignore case, so only two definitions show that it does not.
                is_defined = statement.action == "create" and statement.target == name
                if script.dialect == "mysql" and not is_defined:
                    continue
                # A `ref` is rendered in quotes, which dbt leaves out where names fold upwards.
                if script.is_model and exact_name(script.dialect, "a", False) == "A":
                    continue
                id = self.resolve(script.temp_scope, name)
                for depth, part in enumerate(reversed(exact.split("."))):
                    other = first.setdefault((script.dialect, id, depth), part)
                    if other != part and id not in warned:
                        warned.add(id)
                        reason = f"{other} and {part} differ only by case, and {id} stands for both"
                        line = script.line(statement.line)
                        facts.gap(script.file, line, SAME_BUT_FOR_CASE, reason, id)

    def _name_temps(self, placed: list[Placed]) -> None:
        """A temp table belongs to its file, which qualifies it if the name is used elsewhere."""
        users = defaultdict(set)
        for item in placed:
            if item.statement.kind == "temp":
                script = item.script
                stem = script.session or script.target
                users[item.statement.target].add((script.temp_scope, stem))
        for name, files in users.items():
            is_shared = len(files) > 1 or name in self._defined
            for file, stem in files:
                self._temps[file, name] = f"{stem}.{name}" if is_shared else name

    def _join_partly_known(self, first_use: dict[str, Placed], facts: Facts) -> None:
        """`{project}.raw.orders` is the one known table that has the parts which it does give.

        A task may also name the database that dbt, with no profile, leaves out.
        """
        partial = [
            name
            for name, item in first_use.items()
            if name not in self._declared
            and (_is_open(name) or (item.script.tasks and name.count(".") == 2))
        ]
        known = defaultdict(list)
        for name in sorted(self._declared | first_use.keys()) if partial else ():
            if not _is_open(name) and (name in self._declared or name.count(".") == 2):
                known[_last(name)].append(name)
        fitting = {
            name: [
                other
                for other in known[_last(name)]
                if _agreeing(name, other) and (name, other) not in self._apart
                if _is_open(name) or other.count(".") == 1
            ]
            for name in partial
        }

        def claim(name: str, other: str) -> tuple[str, str]:
            # Two files may have two words for one database. One file hardly does.
            return other, first_use[name].script.file if _is_open(name) else ""

        rivals = Counter(claim(n, o) for n in fitting for o in fitting[n] if _agreeing(n, o) > 1)
        for name, others in fitting.items():
            is_sole = len(others) == 1 and _agreeing(name, others[0]) > 1
            if is_sole and rivals[claim(name, others[0])] == 1:
                self._ids[name] = others[0]
            elif others and name not in self._defined:
                _warn_of_ambiguity(name, others, first_use[name], facts)

    def _join_spellings(
        self, first_use: dict[str, Placed], written: set[str], facts: Facts
    ) -> None:
        temps = {name for _, name in self._temps}
        spellings = defaultdict(list)
        for name in sorted(self._declared | first_use.keys(), key=lambda n: (-n.count("."), n)):
            spellings[_last(name)].append(name)
        for group in spellings.values():
            for at, name in enumerate(group):
                if at == 0 or name in self._declared:
                    continue
                longer = [long for long in group[:at] if self._may_be(name, long, written)]
                ids = self._likeliest(longer, written)
                if len(ids) == 1:
                    self._ids[name] = ids[0]
                elif ids and name not in self._defined and name not in temps:
                    _warn_of_ambiguity(name, ids, first_use[name], facts)

    def _join_production_names(
        self, first_use: dict[str, Placed], written: set[str], facts: Facts
    ) -> None:
        """A BI tool names the database and schema, which the repository may leave out."""
        known = defaultdict(set)
        for name in self._defined | written:
            known[_last(name)].add(self._ids.get(name, name))
        # BI scripts come last, so these are the names that no other SQL uses.
        outside = defaultdict(list)
        for name, item in first_use.items():
            id = self._ids.get(name, name)
            if item.script.is_bi and id not in known[_last(name)]:
                outside[id].append(name)
        fitting = {
            id: max((k for k in known[_last(id)] if _ends(id, k)), key=len, default="")
            for id in outside
        }
        rivals = Counter(fitting.values())
        for id, spellings in outside.items():
            if fitting[id] and rivals[fitting[id]] == 1:
                self._ids |= dict.fromkeys(spellings, fitting[id])
            elif "." in id and (namesakes := known[_last(id)]):
                item = first_use[spellings[0]]
                reason = f"{id} is not linked to {' or '.join(sorted(namesakes))}"
                line = item.script.line(item.statement.line)
                facts.gap(item.script.file, line, OTHER_ENVIRONMENT, reason, id)
                for namesake in namesakes:
                    facts.add("may_touch", item.script.file, namesake)

    def _may_be(self, short: str, long: str, written: set[str]) -> bool:
        if not _ends(long, short) or (long, short) in self._apart:
            return False
        if "." in short:
            return True
        if long.split(".")[-2] in DEFAULT_SCHEMAS:
            return True
        # `orders` may be a table that is built here, but not any `raw.orders` that is only read.
        return short not in self._defined and (long in self._defined or long in written)

    def _likeliest(self, longer: list[str], written: set[str]) -> list[str]:
        in_default = [long for long in longer if long.split(".")[-2] in DEFAULT_SCHEMAS]
        built = [long for long in longer if long in self._defined or long in written]
        chosen = [n for n in in_default if n in built] or built or longer
        return sorted({self._ids.get(long, long) for long in chosen})

    def _name_targets(self, placed: list[Placed], read_only: set[str]) -> None:
        queries: defaultdict[str, list[Placed]] = defaultdict(list)
        for item in placed:
            statement, script = item.statement, item.script
            if script.is_model:
                item.target = script.target
            elif statement.target:
                item.target = self.resolve(script.temp_scope, statement.target)
            elif statement.kind:
                queries[statement.routine or script.target].append(item)
        external = {self._ids.get(name, name) for name in read_only} - self._defined
        built = self._built_by_queries(queries, external)
        taken = self._defined | read_only | {item.target for item in placed}
        for name, items in queries.items():
            if name in built:
                items[0].target = built[name]
                continue
            # With no file to name them by, all queries write the one relation.
            if name in taken and items[0].script.file:
                name += "_query"
            for number, item in enumerate(items, 1):
                item.target = f"{name}_{number}" if number > 1 and item.script.file else name

    def _built_by_queries(
        self, queries: dict[str, list[Placed]], external: set[str]
    ) -> dict[str, str]:
        """Return the tables that are read but built nowhere, and have a query file of their name.

        Such a file builds the table only if most tables of that schema have one.
        """
        namesakes = defaultdict(list)
        for table in sorted(external):
            namesakes[_last(table)].append(table)
        matches = dict(self._matches(queries, namesakes))
        read = Counter(table.rpartition(".")[0] for table in external)
        matched = Counter(table.rpartition(".")[0] for table in matches.values())
        rivals = Counter(matches.values())
        return {
            name: table
            for name, table in matches.items()
            if rivals[table] == 1
            if name == table or 2 * matched[schema := table.rpartition(".")[0]] > read[schema]
        }

    def _matches(
        self, queries: dict[str, list[Placed]], namesakes: dict[str, list[str]]
    ) -> Iterator[tuple[str, str]]:
        for name, items in queries.items():
            own = {self._ids.get(table, table) for table in items[0].statement.tables}
            found = [t for t in namesakes.get(_last(name), []) if t not in own]
            found = [t for t in found if t == name or _ends(t, name)]
            if len(items) == 1 and len(found) == 1:
                yield name, found[0]
