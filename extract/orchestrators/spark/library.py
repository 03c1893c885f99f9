"""Spark sessions and readers, and declarative pipelines."""

from __future__ import annotations

import re
from typing import Any

from ...python import formatting, objects
from ...python.text import HOLE, Place, joined, like
from ...python.values import PASS, Call, Library, Native, Unknown, flattened, one_of, options
from .. import causes, sql_text
from ..clients.connections import dialect_of
from ..survey import Survey
from . import columns
from .columns import Column, Window, quoted
from .delta import DeltaTable
from .frames import Frame
from .writers import APPEND, CREATE, FORMATS, Writer

_SESSION = re.compile(r"spark|(?:sql|hive|glue)_?(?:context|ctx)|DatabricksSession", re.IGNORECASE)
_VIEWS = re.compile(r"create(?:OrReplace)?(Global)?TempView|registerTempTable")
_PIPELINES = re.compile(r"(?:dlt|pyspark\.pipelines)\.(\w+)")
# BigQuery names one partition of a table so.
_PARTITION = re.compile(rf"\$(?:\d+|{HOLE.pattern})$")
_PIPELINE_HEADS = {
    "table": CREATE,
    "create_table": CREATE,
    "materialized_view": "CREATE MATERIALIZED VIEW {} AS ",
    "view": "CREATE VIEW {} AS ",
    "temporary_view": "CREATE VIEW {} AS ",
    "append_flow": APPEND,
}


class Spark(Library):
    def __init__(self, survey: Survey, is_job: bool) -> None:
        self.survey = survey
        # In a Spark job, anything that has a `sql` method is taken for a session.
        self._is_job = is_job
        self._count = 0
        self._widgets: dict[str, Any] = {}
        # The functions of a pipeline, each with the start of the statement that it completes.
        self._flows: list[tuple[Any, str]] = []

    def number(self) -> int:
        self._count += 1
        return self._count

    def call(self, callee: Unknown, call: Call) -> Any:
        name, path = callee.last, callee.path
        if pipeline := _PIPELINES.fullmatch(path):
            return self._of_pipeline(pipeline[1], call)
        if re.fullmatch(r"pyspark\.sql\.(?:connect\.)?functions\.\w+", path):
            return columns.function(name, call)
        if re.fullmatch(r"pyspark\..*\bWindow\.\w+", path):
            return self.survey.ev.apply(Window().attribute(name), call)
        if re.fullmatch(r"pyspark\..*\bDataFrame\.\w+", path) and call.args:
            return self.survey.ev.call(self.survey.ev.attribute(call.args[0], name), *call.args[1:])
        if ".widgets." in path or path.endswith("conf.get"):
            return self._setting(name, call)
        if path.endswith(("DeltaTable.forName", "DeltaTable.forPath")):
            return DeltaTable(self, self._name(call.get(1), is_path=name == "forPath"))
        if _SESSION.search(path) or (self._is_job and dialect_of(path) in ("", "databricks")):
            return self._of_session(callee, call)
        return PASS

    def _setting(self, method: str, call: Call) -> Any:
        """A notebook's widget or a key of the configuration is taken at its default."""
        name, default = call.get(0, "name", "key"), call.get(1, "defaultValue", "default")
        if method in ("text", "dropdown", "combobox"):
            self._widgets[str(name)] = default
        return self.survey.ev.variable(name, self._widgets.get(str(name), default))

    def _of_session(self, callee: Unknown, call: Call) -> Any:
        name, first = callee.last, call.get(0, "sqlQuery", "tableName", "path")
        is_reader = re.search(r"\.read(?:Stream)?\.", callee.path)
        if name == "sql" and first is not None:
            return one_of([self._sql(option, call) for option in options(first)])
        if name == "table" and (is_reader or _SESSION.search(callee.path)):
            return one_of([Frame.reading(self, self._name(option)) for option in options(first)])
        if is_reader and name in (*FORMATS, "jdbc"):
            stated = {str(c.get(0)): c.get(1) for c in callee.calls() if len(c.args) == 2}
            stated |= {key: v for c in [call, *callee.calls()] for key, v in c.kwargs.items()}
            given = Call([], stated, call.place)
            table = call.get(1, "table") if name == "jdbc" else given.get(None, "dbtable", "table")
            if isinstance(query := stated.get("query"), str):
                table = f"({query})"
            path = first or given.get(None, "path", "subscribe", default=Unknown("source"))
            return Frame.reading(
                self, self._name(table) if table else self._name(path, is_path=True)
            )
        if name in ("createDataFrame", "range") and _SESSION.search(callee.path):
            return self._opaque("its rows come from Python", call.args)
        frames = [
            given
            for given in flattened([call.args, list(call.kwargs.values())])
            if isinstance(given, Frame)
        ]
        if frames and name not in ("display", "print"):
            return self._opaque(f"{name} is not followed", frames)
        if name in ("saveAsTable", "insertInto", "toTable", "writeTo"):
            frame = self._opaque("the DataFrame that is written is not known")
            self.write(frame, APPEND.format(self._name(first)))
        elif _VIEWS.fullmatch(name):
            return self.survey.ev.apply(
                self.output(self._opaque("the DataFrame is not known"), name), call
            )
        elif any(isinstance(given, Column) for given in call.args):
            return Column(f"{name or 'udf'}({', '.join(map(columns.value, call.args))})")
        return PASS

    def _opaque(self, reason: str, *inputs: Any) -> Frame:
        return Frame(self, "", lost=reason).losing(reason, inputs)

    def _name(self, value: Any, is_path: bool = False) -> str:
        text = formatting.as_text(self.survey.ev, next(iter(flattened(value)), Unknown()))
        if is_path:
            return quoted(text.partition("?")[0].rstrip("/"))
        if text.lstrip().startswith("("):  # JDBC takes a subquery for a table.
            return text.rpartition(")")[0] + ")"
        text = _PARTITION.sub("", text.removeprefix("global_temp."))
        return ".".join(map(quoted, re.findall(r"`[^`]*`|[^.`]+", text))) or quoted("")

    def _sql(self, text: Any, call: Call) -> Any:
        given = {
            key: value for key, value in call.kwargs.items() if key not in ("args", "sqlQuery")
        }
        if given and isinstance(text, str):
            for key, value in given.items():
                if isinstance(value, Frame):
                    self.write(value, f"CREATE TEMPORARY VIEW {quoted(key)} AS ")
                given[key] = key if isinstance(value, Frame) else columns.value(value)
            text = formatting.format_(self.survey.ev, text, [], given)
        if isinstance(text, str):
            text = like(text, re.sub(r"(?i)\bglobal_temp\.", "", text).rstrip("; \n\t"))
        sent = self.survey.sql(text, "spark", place=call.place)
        if (
            isinstance(text, str)
            and sql_text.is_query(text)
            and ";" not in re.sub(r"--.*|'[^']*'", "", text)
        ):
            return Frame.querying(self, text, sent)
        return self._opaque("its SQL is not known")

    def output(self, frame: Frame, name: str) -> Any:
        """Return an attribute of `frame` that stores it."""
        if name in ("write", "writeStream"):
            return Writer(self, frame, "append" if name == "writeStream" else "")
        if name == "writeTo":
            return Native(
                lambda call: Writer(self, frame, table=call.get(0, "table"), named_at=call.place)
            )
        if _VIEWS.fullmatch(name):
            return Native(
                lambda call: self.write(
                    frame, f"CREATE TEMPORARY VIEW {self._name(call.get(0, 'name'))} AS "
                )
            )
        return PASS

    def store(
        self, frame: Frame, head: str, target: Any, is_path: bool = False, *calls: Place
    ) -> None:
        for option in options(target):
            self.write(frame, head.format(self._name(option, is_path)), *calls)

    def write(self, frame: Frame, head: str, *calls: Place, tail: str = "") -> None:
        survey = self.survey
        doubts = [(causes.DATAFRAME, f"its columns are not followed: {frame.lost}")] * bool(
            frame.lost
        )
        if frame.lost:
            head = head.replace(" BY NAME ", " (`*`) ")
        text = joined([frame.statement(head), tail])
        for sql in survey.sql(_renumbered(text), "spark", doubts=doubts, is_open=bool(frame.lost)):
            sql.calls += [*calls, *(place for sent in frame.sent for place in sent.calls)]
        survey.withdrawn.update(map(id, frame.sent))

    def _of_pipeline(self, name: str, call: Call) -> Any:
        if name in ("read", "read_stream", "readStream"):
            return Frame.reading(self, self._name(call.get(0, "name")))
        if name in ("apply_changes", "create_auto_cdc_flow", "apply_changes_from_snapshot"):
            source = Frame.reading(self, self._name(call.get(1, "source")))
            dropped = flattened(call.get(None, "except_column_list"))
            kept = flattened(call.get(None, "column_list"))
            step, given = ("select", kept) if kept else ("drop", dropped)
            frame = self.survey.ev.call(source.attribute(step), *given)
            return self.store(frame, APPEND, call.get(0, "target"))
        if name not in _PIPELINE_HEADS:
            return PASS

        def register(function: Any) -> Any:
            target = call.get(None, "target" if name == "append_flow" else "name")
            target = target or (
                call.args[0] if call.args and call.args[0] is not function else None
            )
            own = self._name(target or self.survey.ev.attribute(function, "__name__"))
            self._flows.append((function, _PIPELINE_HEADS[name].format(own)))
            return function

        if objects.function_of(call.get(0)):
            return register(call.args[0])
        return Native(lambda inner: register(inner.args[0]))

    def finish(self) -> None:
        ev = self.survey.ev
        while self._flows:
            function, head = self._flows.pop(0)
            target = objects.function_of(function)
            place = target.place if target else ev.place
            with ev.guarded():
                for frame in options(ev.run_later(function, Call([], {}, place))):
                    ev.place = place
                    is_known = isinstance(frame, Frame)
                    self.write(
                        frame
                        if is_known
                        else self._opaque("what the function returns is not known"),
                        head,
                    )


def _renumbered(text: str) -> str:
    """Number a statement's frames from 1, so that its text does not depend on what came before."""
    numbers: dict[str, int] = {}
    return like(
        text,
        re.sub(
            r"(?<![\w`'])df\d+\b", lambda n: f"df{numbers.setdefault(n[0], len(numbers) + 1)}", text
        ),
    )
