"""Which defaults of variables the findings rest on, told by evaluating again without them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from ...facts import Facts
from ...python.evaluator import MAX_STEPS, Evaluator
from ...python.files import Files
from ...python.variables import Variables
from .. import causes, sql_text
from ..survey import Assumption, Findings

# These hold settings, such as a schedule or a tag, and no part of the graph.
_DESCRIBING = ("started_by", "selector_label")
_WORD = re.compile(r"\w[\w.-]{0,60}")


class _Shape(NamedTuple):
    """The part of the findings that lineage is made from."""

    rows: set[tuple[str | int, ...]]
    # Each statement without its values, and the tables that it names.
    statements: dict[str, list[str]]

    @classmethod
    def of(cls, found: Findings) -> "_Shape":
        rows = {(relation, *row) for relation, row in found.rows if relation not in _DESCRIBING}
        texts = ((sql.connection.database, sql.connection.schema, sql.text) for sql in found.sql)
        return cls(
            rows,
            {
                " ".join([*inside, sql_text.without_values(text)]): sql_text.tables(text)
                for *inside, text in texts
            },
        )


def with_assumptions(
    files: Files, stated: Mapping[str, str], survey: Callable[[Evaluator], Findings]
) -> Findings:
    first = Evaluator(files, Variables(stated))
    found, defaults = survey(first), first.variables.defaults
    shape, steps = _Shape.of(found) if defaults else _Shape(set(), {}), 0

    def search(names: list[str]) -> Iterator[tuple[str, _Shape]]:
        """Halve the suspects while they make a difference. Past the limit, all that are left do."""
        nonlocal steps
        ev = Evaluator(files, Variables(stated, names))
        trial = survey(ev)
        found.read |= trial.read
        steps += ev.steps
        other = _Shape.of(trial)
        if other.rows == shape.rows and other.statements.keys() == shape.statements.keys():
            return
        if len(names) == 1 or steps > MAX_STEPS:
            yield from ((name, other) for name in names)
        else:
            yield from search(names[: len(names) // 2])
            yield from search(names[len(names) // 2 :])

    for name, other in search(list(defaults)) if defaults else ():
        place, value = defaults[name]
        lost = shape.statements.keys() - other.statements.keys()
        tables = {table for text in lost for table in shape.statements[text]}
        kept = {table for named in other.statements.values() for table in named}
        word = str(value) if isinstance(value, str | int) and _WORD.fullmatch(str(value)) else ""
        found.assumptions.append(
            Assumption(name, word, place, sorted(tables - kept or tables), other.rows != shape.rows)
        )
    return found


def record(surveys: list[Findings], facts: Facts) -> None:
    """Give one warning for each variable, however many files read it."""
    by_variable = defaultdict(list)
    for assumption in (assumption for found in surveys for assumption in found.assumptions):
        by_variable[assumption.name, assumption.value].append(assumption)
    # A gap in a file with no SQL may hide anything, which a list of tables would deny.
    unbounded = {place.file for found in surveys for place, _, _ in found.gaps}
    unbounded -= {sql.file for found in surveys for sql in found.sql}
    for (name, value), uses in sorted(by_variable.items()):
        place, *others = sorted({use.place for use in uses})
        tables = sorted({table for use in uses for table in use.tables})
        what = "the tasks" if any(use.changes_tasks for use in uses) else "the SQL"
        reason = f"`{name}` is taken at its default" + f", {value}" * bool(value)
        reason += f" (read in {len(others) + 1} places)" * bool(others)
        facts.gap(*place, causes.DEFAULT, f"{reason}; another value changes {what}")
        for table in ["", *tables] if place.file not in unbounded else ():
            facts.add("may_touch", place.file, table)
