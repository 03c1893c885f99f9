"""How two definitions of one relation differ."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from .definitions import Definition
from .pairing import pair_readings
from .terms import Numbers, Term, formula_parts, within


@dataclass
class Difference:
    rows: bool = False
    # A test went between an inner join's ON and WHERE, which leaves the rows as they are.
    moved_test: bool = False
    # The final ORDER BY before and after, if it differs.
    order: tuple[str, str] | None = None
    # Columns with another formula, and those with the same formula taken over other rows.
    changed: list[str] = field(default_factory=list)
    displaced: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return self.rows + sum(map(len, (self.changed, self.displaced, self.added, self.removed)))


def differ(old: Definition, new: Definition, only: Collection[str] | None = None) -> Difference:
    """Compare the rows, and the columns: all, or the new ones in `only` and the old ones lost."""
    found = Difference()
    was = {
        n: t for n, t in old.columns.items() if only is None or n in only or n not in new.columns
    }
    now = {n: t for n, t in new.columns.items() if only is None or n in only}
    # A star may pass on a column that only one side has reason to name.
    maybe_was = {name: term for name in now if name not in was and (term := old.passed_on(name))}
    maybe_now = {name: term for name in was if name not in now and (term := new.passed_on(name))}
    common = [name for name in was if name in now]
    wholes = _whole(old, was | maybe_was), _whole(new, now | maybe_now)
    kept = _whole(old, was, common), _whole(new, now, common)
    labels = pair_readings(wholes, [wholes, kept, (old.rows, new.rows)])
    terms, numbers = within(*wholes), Numbers()
    exact, formula = numbers.of(terms, labels), numbers.of(terms, labels, exact=False)

    found.rows = exact[old.rows] != exact[new.rows]
    places = [
        {exact[t]: word for t, word in d.work.written_in.items() if t in exact} for d in (old, new)
    ]
    found.moved_test = any(places[1].get(test, word) != word for test, word in places[0].items())

    # Beside a star, a column that is written out is one that the star does not have.
    is_open = "*" in old.columns and "*" in new.columns
    for name in dict.fromkeys([*now, *was]):
        before, after = was.get(name) or maybe_was.get(name), now.get(name) or maybe_now.get(name)
        is_same = before and after and formula[before] == formula[after]
        if before and after and is_same:
            found.displaced += [name] * (not found.rows and exact[before] != exact[after])
        elif not before or (name not in was and is_open and _is_new(name, new)):
            found.added.append(name)
        elif not after or (name not in now and is_open and _is_new(name, old)):
            found.removed.append(name)
        else:
            found.changed.append(name)

    for measure in (exact, formula) if found.rows else (exact,):
        for name in list(found.removed):
            twins = [other for other in found.added if measure[now[other]] == measure[was[name]]]
            twins = [t for t in twins if "*" not in (name, t)]
            if twins and (len(found.removed) == len(found.added) == 1 or _reads(was[name])):
                found.renamed[name] = twins[0]
                found.removed.remove(name)
                found.added.remove(twins[0])
    return found


def _whole(
    definition: Definition, columns: dict[str, Term], names: Iterable[str] | None = None
) -> Term:
    named = [Term(f"as {name}", [columns[name]]) for name in (columns if names is None else names)]
    return Term("relation", [definition.rows, Term("columns", named, is_unordered=True)])


def _is_new(name: str, definition: Definition) -> bool:
    """Say whether `name` is a new column, and does not replace one that a star passes on."""
    return not any(
        part.name == f"column {name}" for part in formula_parts(definition.columns[name])
    )


def _reads(term: Term) -> bool:
    return any(
        part.source is not None or part.kind in ("aggregate", "over")
        for part in formula_parts(term)
    )
