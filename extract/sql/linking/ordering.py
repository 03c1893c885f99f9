"""Puts each statement after those that give its inputs their columns."""

from collections import defaultdict
from collections.abc import Iterator

from ...inputs import DeferredModel
from .heads import Placed
from .naming import Names

Unit = Placed | DeferredModel
_SHAPING = ("create", "alter", "insert")


def waves(units: list[Unit], names: Names) -> list[list[Unit]]:
    """Return the units in groups, each of which needs only earlier groups."""
    needs = _needs(units, names)
    levels: dict[int, int] = {}
    found: defaultdict[int, list[Unit]] = defaultdict(list)
    for at in _in_order(needs):
        levels[at] = 1 + max((levels.get(needed, 0) for needed in needs[at]), default=0)
        found[levels[at]].append(units[at])
    return [found[level] for level in sorted(found)]


def _in_order(needs: list[list[int]]) -> Iterator[int]:
    """Yield each place after those that it needs. A cycle is cut where it closes."""
    seen: set[int] = set()
    for first in range(len(needs)):
        path = [] if first in seen else [(first, iter(needs[first]))]
        seen.add(first)
        while path:
            current, waiting = path[-1]
            if (following := next((n for n in waiting if n not in seen), None)) is None:
                yield current
                path.pop()
            else:
                seen.add(following)
                path.append((following, iter(needs[following])))


def _needs(units: list[Unit], names: Names) -> list[list[int]]:
    shapers = defaultdict(list)
    for at, unit in enumerate(units):
        if isinstance(unit, DeferredModel) or unit.statement.action in _SHAPING:
            shapers[unit.target].append(at)
    # The last statement of a file to name each relation.
    latest: dict[tuple[str, str], int] = {}
    needs: list[list[int]] = []
    for at, unit in enumerate(units):
        if isinstance(unit, DeferredModel):
            needs.append([n for name in sorted(unit.needs) for n in shapers[name]])
            continue
        file, found = unit.script.temp_scope, []
        reads = [names.resolve(file, name) for name in unit.statement.tables]
        for relation in filter(None, dict.fromkeys([*reads, unit.target])):
            key = file, relation
            if key in latest:
                found.append(latest[key])
            elif relation != unit.target:
                found += shapers[relation]
            elif unit.statement.action != "create":
                found += [n for n in shapers[relation] if _defines(units[n])]
            latest[key] = at
        needs.append(found)
    return needs


def _defines(unit: Unit) -> bool:
    return isinstance(unit, DeferredModel) or unit.statement.action in ("create", "alter")
