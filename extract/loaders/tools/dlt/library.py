"""What the calls of dlt mean to the evaluator."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from ....python import objects
from ....python.evaluator import Evaluator
from ....python.text import Place, hole
from ....python.values import (
    PASS,
    Call,
    Function,
    Library,
    Model,
    Native,
    Unknown,
    flattened,
    options,
)
from .settings import Settings

_UNCHANGING = ("add_limit", "parallelize", "add_metrics", "bind", "clone", "add_step")


def name_of(value: Any, default: str = "") -> str:
    if isinstance(value, str):
        return value
    return default if value is None else hole(getattr(value, "name", "") or "value")


@dataclass(eq=False, repr=False)
class Resource(Model):
    name: str
    place: Place
    table: str = ""
    # A function with its arguments, or the data itself.
    data: Any = None
    call: Call | None = None
    schema: str = ""
    is_selected: bool = True
    hints: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    system: str = ""

    def called(self, call: Call) -> Any:
        return replace(self, call=call, hints=list(self.hints), doubts=list(self.doubts))

    def attribute(self, name: str) -> Any:
        if name in ("name", "__name__"):
            return self.name
        if name in ("apply_hints", "with_name"):
            return Native(self._rename if name == "with_name" else self.hint)
        if name in ("add_map", "add_yield_map", "add_filter"):
            self.doubts.append(f"the function given to `{name}` is not followed")
            return Native(lambda _: self)
        return Native(lambda _: self) if name in _UNCHANGING else PASS

    def assign(self, name: str, value: Any) -> None:
        if name == "table_name":
            self.table = name_of(value)
        elif name == "selected":
            self.is_selected = value is not False

    def operate(self, operator: type, other: Any, is_left: bool) -> Any:
        """`parent | transformer` is the transformer."""
        return other if is_left else self

    def hint(self, call: Call) -> Resource:
        self.table = name_of(call.kwargs.get("table_name"), self.table)
        columns = call.kwargs.get("columns")
        if isinstance(columns, list):
            columns = [column.get("name") for column in columns if isinstance(column, dict)]
        listed = columns if isinstance(columns, dict | list) else getattr(columns, "fields", ())
        self.hints += [name for name in listed if isinstance(name, str)]
        return self

    def _rename(self, call: Call) -> Resource:
        return replace(self, name=name_of(call.get(0, "new_name")))


@dataclass(eq=False, repr=False)
class Source(Model):
    name: str
    resources: dict[str, Resource]
    # It may have resources besides these.
    is_open: bool = False
    kind: str = ""
    schema: str = ""

    def attribute(self, name: str) -> Any:
        if name in ("resources", "selected_resources"):
            return self
        if name == "with_resources":
            return Native(self._choose)
        if name in ("values", "keys"):
            return Native(lambda _: list(getattr(self.resources, name)()))
        if name in _UNCHANGING:
            return Native(lambda _: self)
        return self.name if name == "name" else self.item(name)

    def item(self, key: Any) -> Any:
        if isinstance(key, str) and self.is_open and key not in self.resources:
            self.resources[key] = Resource(key, Place("", 0), schema=self.schema)
        return self.resources.get(key, PASS) if isinstance(key, str) else PASS

    def _choose(self, call: Call) -> Source:
        if call.is_open or not all(isinstance(name, str) for name in call.args):
            return self
        found = {name: copy.copy(r) for name in call.args if (r := self.item(name)) is not PASS}
        for resource in found.values():
            resource.is_selected = True
        return replace(self, resources=found, is_open=False)


@dataclass(eq=False, repr=False)
class Pipeline(Model):
    name: str
    dataset: str
    place: Place
    # `dataset_name_layout`, with `%s` for a dataset's own name.
    layout: str = "%s"
    # Each source that is run, with the dataset that it goes to.
    runs: list[tuple[Source, str, Place]] = field(default_factory=list)

    def attribute(self, name: str) -> Any:
        if name in ("run", "extract"):
            return Native(self.run)
        dataset = self.layout.replace("%s", self.dataset)
        return {"pipeline_name": self.name, "dataset_name": dataset}.get(name, PASS)

    def run(self, call: Call, data: Any = None) -> Any:
        data = call.get(0, "data") if data is None else data
        dataset = self.layout.replace("%s", name_of(call.kwargs.get("dataset_name"), self.dataset))
        table = name_of(call.kwargs.get("table_name"))
        for given in options(data):
            items = [item for item in flattened(given) if isinstance(item, Source | Resource)]
            if not items and isinstance(given, Unknown) and not table:
                items = [Source(given.last if given.call else self.name, {}, is_open=True)]
            elif not items and given is not None:
                items = [Resource(table or hole("table"), call.place, data=given).hint(call)]
            for item in items:
                if isinstance(item, Resource):
                    resource = replace(item, table=table or item.table, is_selected=True)
                    item = Source(item.system or self.name, {item.name: resource})
                self.runs.append((item, dataset, call.place))
        return Unknown()


class Dlt(Library):
    def __init__(self, ev: Evaluator, settings: Settings) -> None:
        self._ev = ev
        self._settings = settings
        self.pipelines: list[Pipeline] = []

    def item(self, owner: Unknown, key: str) -> Any:
        found = self._settings.get(key) if owner.path == "dlt.config" else None
        return PASS if found is None else found

    def call(self, callee: Unknown, call: Call) -> Any:
        name, path = callee.last, callee.path
        if name in ("dlt_assets", "add_run"):
            return self._run_by_orchestrator(call)
        if callee.package != "dlt" or "()" in path:
            return PASS
        if path == "dlt.config.get" and isinstance(key := call.get(0, "field"), str):
            return self.item(callee.parent, key)
        if path in ("dlt.pipeline", "dlt.run"):
            pipeline = self._pipeline(call if name == "pipeline" else replace(call, args=[]))
            return pipeline if name == "pipeline" else pipeline.run(call)
        if path in ("dlt.resource", "dlt.transformer", "dlt.source"):
            make = self._source if name == "source" else self._resource
            if (given := call.get(0, "data", "func", "f")) is not None and name != "transformer":
                return make(call, given)
            if isinstance(given, Function):
                return make(call, given)
            return Native(lambda inner: make(call, inner.get(0)))
        if path.startswith("dlt.destinations.") and name.endswith("_adapter"):
            return call.get(0, "data")  # It only adds hints for one destination.
        if path.startswith("dlt.sources."):
            return self._built_in(name, call)
        return PASS

    def _pipeline(self, call: Call) -> Pipeline:
        script = PurePosixPath(call.place.file).stem
        setting = self._settings.of_pipeline
        name = name_of(
            call.get(0, "pipeline_name") or setting("", "pipeline_name"), f"dlt_{script}"
        )
        given = call.get(5, "dataset_name") or setting(name, "dataset_name")
        layout = name_of(setting(name, "dataset_name_layout"), "%s")
        self.pipelines.append(Pipeline(name, name_of(given, f"{name}_dataset"), call.place, layout))
        return self.pipelines[-1]

    def _run_by_orchestrator(self, call: Call) -> Any:
        """Dagster's `@dlt_assets`, and `add_run` of dlt's helper for Airflow."""
        pipeline = call.get(None, "dlt_pipeline", "pipeline") or call.get(0)
        if not isinstance(pipeline, Pipeline):
            return PASS
        pipeline.run(Call([], {}, call.place), call.get(None, "dlt_source", "data") or call.get(1))
        return Unknown()

    def _resource(self, call: Call, data: Any) -> Resource:
        if isinstance(data, Resource):
            return replace(data, name=name_of(call.kwargs.get("name"), data.name)).hint(call)
        function = objects.function_of(data)
        name = name_of(call.kwargs.get("name"), function.name if function else hole("resource"))
        is_selected = call.kwargs.get("selected") is not False
        return Resource(name, call.place, data=data, is_selected=is_selected).hint(call)

    def _source(self, call: Call, function: Any) -> Native:
        own = objects.function_of(function)
        name = name_of(call.kwargs.get("name"), own.name if own else "source")

        path = PurePosixPath(call.place.file)
        module = path.parent.name if path.stem == "__init__" else path.stem
        section = name_of(call.kwargs.get("section"), module)

        def configured(parameter: str) -> Any:
            found = self._settings.of_source(section, name, parameter)
            return PASS if found is None else found

        def make(given: Call) -> Source:
            source = Source(name, {})
            for item in flattened(self._ev.run_later(function, given, configured)):
                if isinstance(item, Source):
                    source.resources |= item.resources
                    source.is_open |= item.is_open
                    source.kind, source.schema = item.kind, item.schema
                elif isinstance(item, Resource):
                    source.resources[item.name] = item.called(
                        item.call or Call([], {}, given.place)
                    )
                elif isinstance(item, dict) and own:
                    data = [*(getattr(source.resources.get(own.name), "data", None) or ()), item]
                    source.resources[own.name] = Resource(own.name, call.place, data=data)
                else:
                    source.is_open = True
            return source

        return Native(make)

    def _built_in(self, name: str, call: Call) -> Any:
        """The sources that come with dlt. Their credentials are never looked at."""
        if name in ("sql_table", "sql_database"):

            def argument(position: int, key: str) -> Any:
                return call.get(position, key) or self._settings.of_source(
                    "sql_database", name, key
                )

            schema = name_of(argument(2 if name == "sql_table" else 1, "schema"))
            if name == "sql_table":
                table = name_of(argument(1, "table"), hole("table"))
                return Resource(table, call.place, schema=schema)
            given = flattened(argument(3, "table_names"))
            tables = [table for table in given if isinstance(table, str)]
            resources = {table: Resource(table, call.place, schema=schema) for table in tables}
            return Source(name, resources, not tables or len(tables) < len(given), schema=schema)
        if name in ("rest_api_source", "rest_api_resources"):
            config = call.get(0, "config")
            listed = flattened(config.get("resources") if isinstance(config, dict) else config)
            found = [r for item in listed if (r := _endpoint(item, call.place))]
            if name == "rest_api_resources" and len(found) == len(listed):
                return found
            source = name_of(call.get(1, "name"), "rest_api")
            return Source(source, {r.name: r for r in found}, len(found) < len(listed))
        if name in ("filesystem", "read_csv", "read_jsonl", "read_parquet", "read_csv_duckdb"):
            return Resource(
                name if name == "filesystem" else f"_{name}", call.place, system="filesystem"
            )
        return PASS


def _endpoint(item: Any, place: Place) -> Resource | None:
    if isinstance(item, str):
        return Resource(item, place)
    if not isinstance(item, dict):
        return item if isinstance(item, Resource) else None
    resource = Resource(name_of(item.get("name"), hole("resource")), place)
    resource.is_selected = item.get("selected") is not False
    if item.get("processing_steps"):
        resource.doubts.append("its `processing_steps` are not followed")
    return resource.hint(Call([], item, place))
