"""Which defaults of variables the findings rest on, told by evaluating again without them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from ...facts import Facts
from ...python.evaluator import Evaluator
from ...python.files import Files
from ...python.variables import Variables
from .. import causes, sql_text
from ..survey import Assumption, Findings

# These hold settings, such as a schedule or a tag, and no part of the graph.
_DESCRIBING = ("started_by", "selector_label")
# Past this, every variable that is still suspected gets a warning.
_MAX_STEPS = 500_000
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

    def less(self, other: "_Shape") -> set[object]:
        return {*(self.rows - other.rows), *(self.statements.keys() - other.statements.keys())}


class _Search:
    """Finds the variables that make a difference, in few evaluations."""

    def __init__(
        self, survey: Callable[[Evaluator], Findings], first: Evaluator, found: Findings
    ) -> None:
        self._survey, self._first, self._found = survey, first, found
        self._shape = _Shape.of(found)
        self._steps = 0

    def assumptions(self) -> Iterator[Assumption]:
        shape, defaults = self._shape, self._first.variables.defaults
        for name, other in self._culprits([*defaults], self._without([*defaults])):
            place, values = defaults[name]
            lost = shape.statements.keys() - other.statements.keys()
            tables = {table for text in lost for table in shape.statements[text]}
            kept = {table for named in other.statements.values() for table in named}
            word = str(values[0]) if len(values) == 1 and _WORD.fullmatch(str(values[0])) else ""
            yield Assumption(
                name, word, place, sorted(tables - kept or tables), other.rows != shape.rows
            )

    def _without(self, names: list[str]) -> _Shape | None:
        """Return what is found when `names` have no defaults, unless that is the same."""
        ev = Evaluator(self._first.files, Variables(self._first.variables.stated, names))
        trial = self._survey(ev)
        self._found.read |= trial.read
        self._steps += ev.steps
        other = _Shape.of(trial)
        return other if other.less(self._shape) or self._shape.less(other) else None

    def _culprits(self, names: list[str], other: _Shape | None) -> list[tuple[str, _Shape]]:
        if other is None:
            return []
        if len(names) == 1 or self._steps > _MAX_STEPS:
            return [(name, other) for name in names]
        # A default that shows in what is lost is the likeliest.
        lost = _words(self._shape.less(other)) - _words(other.less(self._shape))
        defaults = self._first.variables.defaults
        suspects = [n for n in names if any(str(v).lower() in lost for v in defaults[n].values)]
        suspects = suspects if 0 < len(suspects) < len(names) else names[: len(names) // 2]
        rest = [name for name in names if name not in suspects]
        if (without_rest := self._without(rest)) is None:
            return self._culprits(suspects, other)
        return self._culprits(suspects, self._without(suspects)) + self._culprits(
            rest, without_rest
        )


def _words(found: set[object]) -> set[str]:
    return set(re.findall(r"[\w-]+", str(found).lower()))


def with_assumptions(
    files: Files, stated: Mapping[str, str], survey: Callable[[Evaluator], Findings]
) -> Findings:
    first = Evaluator(files, Variables(stated))
    found = survey(first)
    if first.variables.defaults:
        found.assumptions += _Search(survey, first, found).assumptions()
    return found


def record(surveys: list[Findings], facts: Facts) -> None:
    """Give one warning for each variable, however many files read it."""
    by_variable = defaultdict(list)
    for assumption in (assumption for found in surveys for assumption in found.assumptions):
        by_variable[assumption.name].append(assumption)
    # A gap in a file with no SQL may hide anything, which a list of tables would deny.
    unbounded = {place.file for found in surveys for place, _, _ in found.gaps}
    unbounded -= {sql.file for found in surveys for sql in found.sql}
    for name, uses in sorted(by_variable.items()):
        value = uses[0].value if len({use.value for use in uses}) == 1 else ""
        place, *others = sorted({use.place for use in uses})
        tables = sorted({table for use in uses for table in use.tables})
        what = "the tasks" if any(use.changes_tasks for use in uses) else "the SQL"
        reason = f"`{name}` is taken at its default" + f", {value}" * bool(value)
        reason += f" (read in {len(others) + 1} places)" * bool(others)
        facts.gap(*place, causes.DEFAULT, f"{reason}; another value changes {what}")
        for table in ["", *tables] if place.file not in unbounded else ():
            facts.add("may_touch", place.file, table)
