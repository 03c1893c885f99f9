"""`df.write`, `df.writeStream` and `df.writeTo`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ...python.text import Place
from ...python.values import Call, Model, Native, Unknown
from .frames import Frame

if TYPE_CHECKING:
    from .library import Spark

FORMATS = ("parquet", "csv", "json", "orc", "text", "xml", "load", "save", "start")
APPEND = "INSERT INTO {} BY NAME "
CREATE = "CREATE TABLE {} AS "


@dataclass(eq=False, repr=False)
class Writer(Model):
    spark: Spark
    frame: Frame
    mode: Any = ""
    table: Any = None
    path: Any = None
    named_at: Place | None = None

    def attribute(self, name: str) -> Any:
        return Native(lambda call: self._method(name, call))

    def _method(self, name: str, call: Call) -> Any:
        spark, frame, first = self.spark, self.frame, call.get(0, "name", "tableName", "path")
        head = APPEND if call.get(None, "mode", default=self.mode) == "append" else CREATE
        named_at = [self.named_at] if self.named_at else []
        match name:
            case "mode":
                return replace(self, mode=call.get(0, "saveMode"))
            case "option" | "options":
                stated = {str(first): call.get(1)} | call.kwargs
                return replace(
                    self,
                    table=stated.get("dbtable") or stated.get("table") or self.table,
                    path=stated.get("path", self.path),
                )
            case "saveAsTable" | "toTable" | "table":
                spark.store(frame, head, first)
            case "insertInto":
                spark.store(frame, APPEND if frame.lost else "INSERT INTO {} ", first)
            case "create" | "replace" | "createOrReplace":
                spark.store(frame, CREATE, self.table, False, *named_at)
            case "append" | "overwrite" | "overwritePartitions":
                spark.store(frame, APPEND, self.table, False, *named_at)
            case "jdbc":
                spark.store(frame, head, call.get(1, "table"))
            case "foreachBatch":
                spark.survey.ev.call(first, frame, Unknown("batch"))
                return self
            case _ if name in FORMATS:
                if (target := self.table or first or self.path) is not None:
                    spark.store(frame, head, target, not self.table)
            case _:
                return self
        return Unknown()
