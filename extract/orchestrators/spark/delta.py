"""`DeltaTable`, whose changes are written as the statements that they stand for."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ...python.text import starting_at
from ...python.values import Call, Model, Native, Unknown
from .columns import LOST, OWNER, Column, quoted
from .frames import Frame
from .writers import APPEND

if TYPE_CHECKING:
    from .library import Spark

_WHEN = re.compile(r"when(Matched|NotMatched|NotMatchedBySource)(Update|Insert|Delete)(All)?")
_CASES = {
    "Matched": "MATCHED",
    "NotMatched": "NOT MATCHED",
    "NotMatchedBySource": "NOT MATCHED BY SOURCE",
}


@dataclass(eq=False, repr=False)
class DeltaTable(Model):
    spark: Spark
    table: str
    alias: str = "target"
    # Those of a merge that is being built.
    source: Frame | None = None
    clauses: tuple[str, ...] = ()

    def attribute(self, name: str) -> Any:
        return Native(lambda call: self._method(name, call))

    def _method(self, name: str, call: Call) -> Any:
        if when := _WHEN.fullmatch(name):
            return replace(self, clauses=(*self.clauses, _clause(when, call)))
        match name:
            case "toDF":
                return Frame.reading(self.spark, self.table)
            case "alias":
                return replace(self, alias=str(call.get(0, "aliasName")))
            case "merge":
                source = call.get(0, "source")
                if not isinstance(source, Frame):
                    source = Frame(self.spark, "", lost="the DataFrame that is merged is not known")
                condition = f"ON {_sql(call.get(1, 'condition'))}"
                return replace(self, source=source, clauses=(condition,))
            case "execute" if self.source:
                self._merge(self.source, call)
            case "delete":
                self._change("DELETE FROM {} ", "", call)
            case "update":
                self._change("UPDATE {} ", _assignments(call.get(1, "set")), call)
            case _:
                return self
        return Unknown()

    def _change(self, head: str, assignments: str, call: Call) -> None:
        condition = call.get(0, "condition")
        tail = assignments + ("" if condition is None else f" WHERE {_sql(condition)}")
        if LOST in tail:
            lost = Frame(self.spark, "", lost="a column expression is not known")
            self.spark.write(lost, APPEND.format(self.table))
        else:
            tail = OWNER.sub(
                lambda owner: "" if owner[1][:1] == "#" else f"{quoted(owner[1])}.", tail
            )
            text = head.format(f"{self.table} AS {quoted(self.alias)}") + tail
            self.spark.survey.sql(starting_at(text, call.place, call.place.line), "spark")

    def _merge(self, source: Frame, call: Call) -> None:
        tail = " ".join(self.clauses)
        if source.lost or LOST in tail:
            lost = source.losing("a column expression is not known")
            self.spark.write(lost, APPEND.format(self.table))
            return
        aliases = [name for name in source.owners if name and name[0] != "#"]
        alias, own = quoted(aliases[-1] if aliases else "source"), {*source.owners, f"#{source.id}"}

        def qualifier(owner: re.Match[str]) -> str:
            if owner[1][:1] != "#":
                return f"{quoted(owner[1])}."
            return f"{alias if owner[1] in own else quoted(self.alias)}."

        head = f"MERGE INTO {self.table} AS {quoted(self.alias)} USING ("
        tail = f"\n) AS {alias} {OWNER.sub(qualifier, tail)}"
        self.spark.write(source, head, tail=starting_at(tail, call.place, call.place.line))


def _sql(written: Any) -> str:
    """A string here is SQL."""
    return (
        written.sql
        if isinstance(written, Column)
        else written
        if isinstance(written, str)
        else LOST
    )


def _pairs(given: Any) -> dict[str, str]:
    if not isinstance(given, dict) or not all(isinstance(name, str) for name in given):
        return {LOST: LOST}
    return {quoted(name.rpartition(".")[2]): _sql(value) for name, value in given.items()}


def _assignments(given: Any) -> str:
    return "SET " + ", ".join(f"{name} = {value}" for name, value in _pairs(given).items())


def _clause(when: re.Match[str], call: Call) -> str:
    case, verb, is_all = when.groups()
    condition, given = call.get(0, "condition"), call.get(1, "set", "values")
    if verb == "Delete":
        action = ""
    elif is_all:
        action = "SET *" if verb == "Update" else "*"
    elif verb == "Update":
        action = _assignments(given)
    else:
        action = f"({', '.join(_pairs(given))}) VALUES ({', '.join(_pairs(given).values())})"
    test = "" if condition is None else f" AND {_sql(condition)}"
    return f"WHEN {_CASES[case]}{test} THEN {verb.upper()} {action}"
