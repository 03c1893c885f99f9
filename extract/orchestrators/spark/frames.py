"""DataFrames. Each is a query over those that it was made from."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ...python.text import Place, joined, starting_at
from ...python.values import PASS, Call, Model, Native, Sample, Unknown, flattened
from ..survey import Sql
from .columns import (
    LOST,
    OWNER,
    AllColumns,
    Column,
    column,
    function,
    listed,
    ordering,
    owned,
    quoted,
    value,
)

if TYPE_CHECKING:
    from .library import Spark

_UNCHANGED = {"cache", "persist", "unpersist", "repartition", "coalesce", "hint", "checkpoint"}
_UNCHANGED |= {"localCheckpoint", "withWatermark", "repartitionByRange", "sortWithinPartitions"}
_UNCHANGED |= {"observe", "withMetadata"}
# These give something other than a DataFrame.
_ENDS = {"show", "count", "collect", "first", "head", "take", "tail", "printSchema", "explain"}
_ENDS |= {"display", "isEmpty", "toLocalIterator", "foreach", "foreachPartition"}
_PROPERTIES = {"schema", "dtypes", "isStreaming"}
_SET_OPERATIONS = {
    "union": "UNION ALL",
    "unionAll": "UNION ALL",
    "unionByName": "UNION ALL BY NAME",
}
_SET_OPERATIONS |= {"intersect": "INTERSECT", "intersectAll": "INTERSECT ALL"}
_SET_OPERATIONS |= {"subtract": "EXCEPT", "exceptAll": "EXCEPT ALL"}
_JOINS = {"inner": "INNER", "cross": "CROSS", "outer": "FULL", "full": "FULL", "left": "LEFT"}
_JOINS |= {"right": "RIGHT", "semi": "LEFT SEMI", "leftsemi": "LEFT SEMI", "anti": "LEFT ANTI"}
_JOINS |= {"leftanti": "LEFT ANTI", "fullouter": "FULL", "leftouter": "LEFT", "rightouter": "RIGHT"}
_STEPS = {"select", "selectExpr", "filter", "where", "withColumn", "withColumns", "drop", "alias"}
_STEPS |= {"withColumnRenamed", "withColumnsRenamed", "join", "crossJoin", "distinct", "limit"}
_STEPS |= {"dropDuplicates", "drop_duplicates", "orderBy", "sort", "groupBy", "groupby", "agg"}
_STEPS |= {"transform", "fillna", "dropna", *_SET_OPERATIONS}


@dataclass(eq=False, repr=False)
class Frame(Model):
    spark: Spark
    # What follows FROM, and the conditions on it, in a query that reads this frame.
    source: str
    where: tuple[str, ...] = ()
    # The named queries that `source` needs, in order.
    queries: dict[str, str] = field(default_factory=dict)
    # For each frame and alias that it was made from, its qualifier in `source`.
    owners: dict[str, str] = field(default_factory=dict)
    is_join: bool = False
    # What it reads, as entries of a FROM, and the calls of `spark.sql` among those.
    inputs: tuple[str, ...] = ()
    sent: tuple[Sql, ...] = ()
    # Why its columns are not followed, if they are not.
    lost: str = ""
    order: str = ""
    # The whole query, while the frame is just what `spark.sql` returned.
    text: str = ""

    def __post_init__(self) -> None:
        self.id = self.spark.number()
        self.spark.survey.ev.spend(len(self.queries) // 5)

    @classmethod
    def reading(cls, spark: Spark, table: str) -> Frame:
        name = f"df{spark.number()}"
        return cls(spark, f"{table} AS {name}", owners={"": name}, inputs=(table,))

    @classmethod
    def querying(cls, spark: Spark, text: str, sent: list[Sql]) -> Frame:
        name = f"df{spark.number()}"
        inputs = (joined(["(", text, "\n)"]),)
        return cls(
            spark, name, (), {name: text}, {"": name}, inputs=inputs, sent=tuple(sent), text=text
        )

    def attribute(self, name: str) -> Any:
        if name in _UNCHANGED:
            return Native(lambda _: self)
        if name in _STEPS:
            return Native(lambda call: self._step(name, call))
        if name == "columns":
            return AllColumns(f"#{self.id}")
        if name in _ENDS or name in _PROPERTIES:
            return Unknown(name, f"?.{name}")
        if name == "na":
            return _Missing(self)
        found = self.spark.output(self, name)
        return _Member(self, name) if found is PASS else found

    def item(self, key: Any) -> Any:
        if isinstance(key, str):
            own = column(key).sql
            return Column(own if OWNER.match(own) else owned(f"#{self.id}") + own)
        return self._step(
            "filter" if isinstance(key, Column) else "select", Call([key], {}, self._place)
        )

    @property
    def _place(self) -> Place:
        return self.spark.survey.ev.place

    def losing(self, reason: str, *others: Any) -> Frame:
        frames = [self, *(other for other in flattened(others) if isinstance(other, Frame))]
        return Frame(
            self.spark,
            "",
            inputs=tuple(dict.fromkeys(name for frame in frames for name in frame.inputs)),
            sent=tuple({id(sql): sql for frame in frames for sql in frame.sent}.values()),
            lost=next((frame.lost for frame in frames if frame.lost), reason),
        )

    def query(self, columns: str = "*", tail: str = "") -> str:
        where = f" WHERE {' AND '.join(self.where)}" if self.where else ""
        return self._qualified(f"SELECT {columns} FROM {self.source}{where}{tail}")

    def _qualified(self, sql: str) -> str:
        def qualifier(found: re.Match[str]) -> str:
            owner = found[1]
            if owner in self.owners:
                return f"{self.owners[owner]}." if self.is_join else ""
            return "" if owner.startswith("#") else f"{quoted(owner)}."

        return OWNER.sub(qualifier, sql)

    def _known_as(self, name: str) -> dict[str, str]:
        return dict.fromkeys([*self.owners, "", f"#{self.id}"], name)

    def _then(self, sql: str, *others: Frame) -> Frame:
        """Return the frame whose rows are those of the query `sql`."""
        if LOST in sql:
            return self.losing("a column expression is not known", others)
        name, place = f"df{self.spark.number()}", self._place
        queries = {key: text for frame in (self, *others) for key, text in frame.queries.items()}
        queries[name] = starting_at(sql, place, place.line)
        whole = self.losing("", others)
        return Frame(
            self.spark, name, (), queries, self._known_as(name), False, whole.inputs, whole.sent
        )

    def _step(self, name: str, call: Call) -> Any:
        if name == "transform":
            ev = self.spark.survey.ev
            found = ev.call(call.args[0], self, *call.args[1:], **call.kwargs)
            return (
                self.losing("transform is given a function that is not known")
                if type(found) is Unknown
                else found
            )
        others = [
            other
            for other in flattened([call.args, call.get(None, "other")])
            if isinstance(other, Frame)
        ]
        if name in ("groupBy", "groupby"):
            return _Grouped(self, [column(key) for key in flattened(call.args)])
        if self.lost or any(other.lost for other in others):
            return self.losing("", others)
        is_vague = name != "select" and any(isinstance(a, AllColumns) for a in flattened(call.args))
        if is_vague or call.is_open or any(isinstance(given, Sample) for given in call.args):
            return self.losing(f"the arguments of {name} are not known", others)
        try:
            return self._followed(name, call, others) or self.losing(
                f"{name} is not followed here", others
            )
        except (TypeError, AttributeError, LookupError):
            return self.losing(f"the arguments of {name} are not known", others)

    def _followed(self, name: str, call: Call, others: list[Frame]) -> Frame | None:
        first, given = call.get(0), flattened(call.args)
        match name:
            case "select":
                return self._then(self.query(", ".join(column(c).projected for c in given)))
            case "selectExpr":
                return self._then(self.query(", ".join(given)))
            case "agg":
                return _Grouped(self, []).aggregated(call.args)
            case "filter" | "where":
                return self._filtered(call.get(0, "condition"))
            case "withColumn":
                return self._with({call.get(0, "colName"): call.get(1, "col")})
            case "withColumns":
                return self._with(first)
            case "withColumnRenamed" | "withColumnsRenamed":
                pairs = (
                    first
                    if isinstance(first, dict)
                    else {call.get(0, "existing"): call.get(1, "new")}
                )
                renamed = ", ".join(f"{_name(old)} AS {_name(new)}" for old, new in pairs.items())
                return self._then(self.query(f"* RENAME ({renamed})"))
            case "drop":
                return self._then(self.query(f"* EXCEPT ({listed(given)})")) if given else self
            case "alias":
                own = self._alone()
                return replace(
                    own,
                    owners=own._known_as(own.owners[""]) | {str(first): own.owners[""]},
                    text="",
                )
            case "join" | "crossJoin":
                how = "cross" if name == "crossJoin" else call.get(2, "how", default="inner")
                return self._joined(
                    others[0], call.get(1, "on"), _JOINS[how.lower().replace("_", "")]
                )
            case "orderBy" | "sort":
                is_reversed = call.kwargs.get("ascending") is False
                keys = (
                    [replace(column(key), order=" DESC") for key in given] if is_reversed else given
                )
                return replace(
                    self, order=f" ORDER BY {ordering(keys)}", owners=self._owners(), text=""
                )
            case "limit":
                return self._then(
                    self.query("*", f"{self.order} LIMIT {first if isinstance(first, int) else 1}")
                )
            case "distinct" | "dropDuplicates" | "drop_duplicates":
                if not (subset := listed(call.get(0, "subset"))):
                    return self._then(self.query("DISTINCT *"))
                return self._then(
                    self.query("*", f" QUALIFY ROW_NUMBER() OVER (PARTITION BY {subset}) = 1")
                )
            case "fillna":
                fill, names = call.get(0, "value"), flattened(call.get(1, "subset"))
                fills = fill if isinstance(fill, dict) else dict.fromkeys(names, fill)
                filled = {
                    n: Column(f"COALESCE({column(n).sql}, {value(v)})") for n, v in fills.items()
                }
                return self._with(filled) if filled else None
            case "dropna":
                tests = [f"{column(n).sql} IS NOT NULL" for n in flattened(call.get(2, "subset"))]
                joint = " OR " if call.get(0, "how") == "all" else " AND "
                return self._filtered(joint.join(tests)) if tests else None
        return self._then(f"{self.query()} {_SET_OPERATIONS[name]} {others[0].query()}", others[0])

    def _owners(self) -> dict[str, str]:
        return self.owners if self.is_join else self._known_as(self.owners[""])

    def _filtered(self, condition: Any) -> Frame:
        sql = condition if isinstance(condition, str) else column(condition).sql
        if LOST in sql:
            return self.losing("a condition is not known")
        return replace(
            self, where=(*self.where, f"({self._aliased(sql)})"), owners=self._owners(), text=""
        )

    def _aliased(self, sql: str) -> str:
        """Mark the aliases that SQL text uses, as columns mark their own."""
        aliases = [re.escape(name) for name in self.owners if name and not name.startswith("#")]
        return (
            re.sub(rf"(?<![\w.'`])({'|'.join(aliases)})\.", lambda found: owned(found[1]), sql)
            if aliases
            else sql
        )

    def _with(self, columns: dict[Any, Any]) -> Frame:
        """A column that the frame already has keeps its position."""
        given = ", ".join(f"{column(c).sql} AS {_name(name)}" for name, c in columns.items())
        return self._then(self.query(f"* REPLACE ({given})"))

    def _alone(self) -> Frame:
        """Return the frame as a single entry of a FROM."""
        return self._then(self.query()) if self.is_join or self.where else self

    def _joined(self, other: Frame, on: Any, how: str) -> Frame:
        left = self if self.is_join and not self.where else self._alone()
        right, name = other._alone(), f"df{self.spark.number()}"
        # The right side gets a name of its own, in case it is also on the left.
        entry = right.source.rpartition(" AS ")[0] or right.source
        owners = right._known_as(name) | left._owners() | {f"#{other.id}": name}
        owners |= {alias: name for alias in right.owners if alias and alias[0] != "#"}
        whole = left.losing("", right)
        frame = Frame(
            self.spark, "", (), left.queries | right.queries, owners, True, whole.inputs, whole.sent
        )
        keys = flattened(on)
        if keys and all(isinstance(key, str) for key in keys):
            condition = f" USING ({', '.join(map(quoted, keys))})"
        else:
            condition = (
                f" ON {' AND '.join(frame._aliased(column(key).sql) for key in keys)}" * bool(keys)
            )
        frame.source = frame._qualified(f"{left.source} {how} JOIN {entry} AS {name}{condition}")
        return whole.losing("a join's condition is not known") if LOST in condition else frame

    def statement(self, head: str) -> str:
        """Return `head` and then a query that gives the frame's rows."""
        place = self._place
        if self.text:
            return joined([head, self.text])
        if self.lost:
            parts = [
                part
                for at, name in enumerate(self.inputs)
                for part in (", " if at else " FROM ", name, f" AS df{at}")
            ]
            return joined([starting_at(f"{head}SELECT NULL AS `*`", place), *parts], place.file)
        queries = dict(self.queries)
        is_last = not self.where and self.source == next(reversed(queries), "")
        last = queries.pop(self.source) if is_last else starting_at(self.query(), place, place.line)
        parts = [starting_at(head, place)]
        for at, (name, text) in enumerate(queries.items()):
            parts += ["," if at else "WITH", f" {name} AS (\n", text, "\n)"]
        return joined([*parts, "\n", last], place.file)


def _name(name: Any) -> str:
    return quoted(name) if isinstance(name, str) else LOST


@dataclass(eq=False, repr=False)
class _Grouped(Model):
    frame: Frame
    keys: list[Column]

    def attribute(self, name: str) -> Any:
        if name == "agg":
            return Native(lambda call: self.aggregated(call.args))
        if name == "count":
            return Native(lambda _: self.aggregated([Column("COUNT(*)", "count")]))
        if name in ("sum", "avg", "mean", "min", "max"):
            return Native(lambda call: self.aggregated([dict.fromkeys(call.args, name)]))
        return _Member(self.frame, name)

    def aggregated(self, given: list[Any]) -> Frame:
        frame, columns = self.frame, []
        for item in flattened(given):
            for name, how in item.items() if isinstance(item, dict) else ():
                total = function(str(how), Call([name], {}, frame._place))
                columns.append(replace(total, name=f"{how}({name})"))
            columns += [] if isinstance(item, dict) else [column(item)]
        if frame.lost or not columns:
            return frame.losing("which columns are aggregated is not known")
        group = f" GROUP BY {', '.join(key.sql for key in self.keys)}" * bool(self.keys)
        return frame._then(frame.query(", ".join(c.projected for c in self.keys + columns), group))


@dataclass(eq=False, repr=False)
class _Missing(Model):
    """`df.na`."""

    frame: Frame

    def attribute(self, name: str) -> Any:
        return self.frame.attribute({"fill": "fillna", "drop": "dropna"}.get(name, name))


class _Member(Column):
    """`df.name`: a column, unless it is then called as a method that we do not follow."""

    def __init__(self, frame: Frame, name: str) -> None:
        super().__init__(owned(f"#{frame.id}") + quoted(name))
        self._frame, self._member = frame, name

    def called(self, call: Call) -> Any:
        return self._frame.losing(f"{self._member} is not followed", call.args)

    def attribute(self, name: str) -> Any:
        if self._member in ("rdd", "stat"):
            return _Member(self._frame, name)
        return super().attribute(name)

    def _method(self, name: str, call: Call) -> Column:
        return Column(self.sql)._method(name, call)
