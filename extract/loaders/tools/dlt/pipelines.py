"""The pipelines that Python files define, found without running them."""

import ast
from collections.abc import Iterator

from ....python import causes as python_causes
from ....python.evaluator import MAX_STEPS, Evaluator
from ....python.expressions import call_place
from ....python.files import Files
from ....python.text import Place, shown
from ....python.values import Call, Function, Partial
from ... import causes
from ...config.files import ConfigFiles
from ...syncs import Name, Stream, Sync, Wildcard, is_given
from .library import Dlt, Pipeline, Resource, Source
from .naming import SEPARATOR, Shape, stream_of, table_name
from .schemas import Schema
from .settings import Settings

# These say how a system is read, and not which.
_GENERIC = ("sql_database", "rest_api", "filesystem", "source")


def read_pipelines(
    configs: ConfigFiles, entries: list[str], schemas: list[Schema]
) -> Iterator[Sync]:
    """Each schema that belongs to one of the pipelines is taken out of `schemas`."""
    files = Files(configs.workspace, configs.facts)
    syncs: dict[tuple[str, str], Sync] = {}
    used: list[Schema] = []
    for file in entries:
        ev = Evaluator(files)
        ev.libraries.append(library := Dlt(ev, Settings(configs, file)))
        _evaluate(ev, file)
        for pipeline in library.pipelines:
            for source, dataset, place in pipeline.runs:
                name = pipeline.name if is_given(pipeline.name) else source.name
                system = (
                    source.name if is_given(source.name) and source.name not in _GENERIC else name
                )
                new = Sync("dlt", name, pipeline.place, system, is_part=True)
                run = _Run(ev, syncs.setdefault((name, system), new), source, dataset, place)
                used += run.add(schemas, pipeline)
        for place in {p.place for p in library.pipelines} - {
            p.place for p in library.pipelines if p.runs
        }:
            if place.file == file:
                configs.gap(place, causes.UNKNOWN_NAME, "what this pipeline runs is not known")
        for place, cause, reason in ev.gaps:
            if cause in (python_causes.BAD_PYTHON, python_causes.PAST_LIMIT):
                configs.gap(place, cause, shown(reason))
    schemas[:] = [schema for schema in schemas if schema not in used]
    yield from syncs.values()


def _evaluate(ev: Evaluator, file: str) -> None:
    """Run the file as a script, and then each function with a pipeline that it did not reach."""
    with ev.guarded(MAX_STEPS):
        ev.load(file, "__main__")
    tried: set[ast.AST] = set()
    while function := _unreached(ev, file, tried):
        tried.add(function.node)
        ev.run_later(function, Call([], {}, function.place))


def _unreached(ev: Evaluator, file: str, tried: set[ast.AST]) -> Function | None:
    own = [f for f in ev.functions if f.scope.file == file and f.node not in tried]
    calls = {f.node: [n for n in ast.walk(f.node) if isinstance(n, ast.Call)] for f in own}
    names = {
        node: {getattr(c.func, "attr", getattr(c.func, "id", "")) for c in found}
        for node, found in calls.items()
    }
    waiting = [
        f
        for f in own
        if any(
            getattr(call.func, "attr", "") in ("run", "extract", "add_run")
            and call_place(call, file) not in ev.visited
            for call in calls[f.node]
        )
    ]
    # A caller knows more than the function that it calls.
    callers = [f for f in own if any(w.name in names[f.node] for w in waiting if w is not f)]
    return next(iter(callers or waiting), None)


class _Run:
    def __init__(
        self, ev: Evaluator, sync: Sync, source: Source, dataset: str, place: Place
    ) -> None:
        self._ev, self._sync, self._source, self._place = ev, sync, source, place
        self._dataset = table_name(dataset)
        self._roots: dict[str, tuple[Resource, Shape]] = {}

    def add(self, schemas: list[Schema], pipeline: Pipeline) -> list[Schema]:
        """Add the streams of the source, and return the schemas that describe them."""
        selected = [r for r in self._source.resources.values() if r.is_selected]
        for resource in selected:
            self._roots[table_name(resource.table or resource.name)] = (
                resource,
                self._shape(resource),
            )
        own = [
            schema
            for schema in schemas
            if schema.dataset in ("", self._dataset)
            if schema.name in (table_name(self._source.name), table_name(pipeline.name))
            or (schema.dataset and schema.tables.keys() & self._roots.keys())
        ]
        described = {
            name: (schema, table) for schema in own for name, table in schema.tables.items()
        }
        for name, (schema, table) in described.items():
            root, lists = schema.origin(name)
            origin = schema.tables[root].resource or root
            if root in self._roots or self._source.is_open or origin in self._source.resources:
                self._add(name, root, lists, table.types, origin)
        for root, (resource, shape) in self._roots.items():
            is_dynamic = not is_given(root) and any(
                t.resource == resource.name for _, t in described.values()
            )
            for lists in () if is_dynamic else _nested(shape):
                if (name := SEPARATOR.join([root, *lists])) not in described:
                    self._add(name, root, lists, {}, root)
        is_silent = not self._source.is_open or described
        wording = "" if is_silent else f"what {self._source.name} gives into {self._dataset}"
        self._sync.wildcards.append(Wildcard(self._guess, wording, self._sync.place.line))
        return own

    def _shape(self, resource: Resource) -> Shape:
        data, shape = resource.data, Shape()
        if isinstance(data, Function | Partial):
            data = self._ev.run_later(data, resource.call or Call([], {}, resource.place))
        if not resource.doubts:
            shape.learn(data)
        shape.learn(dict.fromkeys([name for name in resource.hints if SEPARATOR not in name], 0))
        return shape

    def _add(
        self, name: str, root: str, lists: list[str], types: dict[str, str], origin: str
    ) -> None:
        self._sync.streams.append(self._stream(name, root, lists, types, origin))

    def _stream(
        self, name: str, root: str, lists: list[str], types: dict[str, str], origin: str
    ) -> Stream:
        unlisted = Resource(origin, self._place, schema=self._source.schema), Shape()
        resource, shape = self._roots.get(root, unlisted)
        place = resource.place if resource.place.file else self._place
        source = Name("", resource.schema, resource.name)
        stream = stream_of(source, Name("", self._dataset, name), place.line, lists, shape, types)
        stream.file = place.file
        stream.doubts += [
            (causes.NOT_FOLLOWED, reason) for reason in dict.fromkeys(resource.doubts)
        ]
        return stream

    def _guess(self, table: Name) -> Iterator[Stream]:
        """Any list in the data makes a table of its own."""
        root, _, path = table.table.partition(SEPARATOR)
        unnamed = [name for name in self._roots if not is_given(name)]
        if root not in self._roots and len(unnamed) == 1 and not self._source.is_open:
            root = unnamed[0]
        if root in self._roots or (self._source.is_open and root not in self._source.resources):
            yield self._stream(table.table, root, _lists(self._roots.get(root), path), {}, root)


def _lists(root: tuple[Resource, Shape] | None, path: str) -> list[str]:
    """A name does not tell an object from a list, so each part that is not known is a list."""
    lists, shape, pending = [], root[1] if root else Shape(), []
    for part in filter(None, path.split(SEPARATOR)):
        pending.append(part)
        shape = shape.follow(part)[1]
        if shape.is_list or not shape.keys:
            lists.append(SEPARATOR.join(pending))
            pending = []
    return lists


def _nested(shape: Shape) -> Iterator[list[str]]:
    yield []
    for path in shape.leaves(is_list=True):
        yield from ([path, *rest] for rest in _nested(shape.follow(path)[1]))
