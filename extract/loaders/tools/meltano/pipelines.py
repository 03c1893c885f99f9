"""What an extractor selects, and where a loader puts it."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, NamedTuple

from ....dbt.documents import as_dict
from ....python.text import hole
from ... import causes
from ...config.files import ConfigFiles
from ...config.values import at, expanded, first, is_on, texts
from ...syncs import Name, Record, Stream, Sync, Wildcard, is_analytic, source_field
from .project import Pipeline, Plugin, Project
from .stream_maps import Flow, listed_streams, mapped, names_before

_LOAD_SCHEMA = "MELTANO_EXTRACT__LOAD_SCHEMA"
_KEYS = ("replication-key", "table-key-properties", "key-properties")


class _Choice(NamedTuple):
    """One pattern of `select`."""

    is_wanted: bool
    stream: str
    path: list[str]


def read_project(configs: ConfigFiles, file: str) -> Iterator[Sync]:
    project = Project(configs, file)
    plugins = {
        name: (project.plugins("extractors", name), project.plugins("loaders", name))
        for name in project.environments
    }
    for pipeline in project.pipelines():
        variants = []
        for environment, (extractors, loaders) in plugins.items():
            databases = [name for name, loader in loaders.items() if loader.is_database]
            for name in [pipeline.loader] if pipeline.loader else databases or loaders:
                ends = extractors[pipeline.extractor], loaders[name]
                variants.append(_Run(project, environment, pipeline, *ends).sync)
        if variants:
            variants[0].variants = variants[1:]
            yield variants[0]


class _Run:
    def __init__(
        self,
        project: Project,
        environment: str,
        pipeline: Pipeline,
        extractor: Plugin,
        loader: Plugin,
    ) -> None:
        self._extractor, self._loader = extractor, loader
        self._choices = list(map(_choice, texts(extractor.entry.get("select")) or ["*.*"]))
        self._filters = texts(extractor.entry.get("select_filter"))
        mappings = [project.mappings().get(name, {}) for name in pipeline.mappings]
        self._doubts = tuple(
            f"the mapping {name} is not followed"
            for name, config in zip(pipeline.mappings, mappings, strict=True)
            if "stream_maps" not in config
        )
        settings = [extractor.config, *mappings, loader.config]
        self._maps = [config.get("stream_maps") for config in settings]
        self._flattens = any(is_on(config.get("flattening_enabled")) for config in settings)
        variables = project.variables(environment) | as_dict(loader.entry.get("env"))
        variables |= {
            "MELTANO_EXTRACTOR_NAME": extractor.name,
            "MELTANO_EXTRACTOR_NAMESPACE": extractor.namespace,
            _LOAD_SCHEMA: first(extractor.entry, "load_schema") or extractor.namespace,
        }
        self._fill = partial(expanded, variables=variables)
        kind, place = extractor.base.removeprefix("tap-"), extractor.place
        self.sync = Sync("meltano", extractor.name, place, extractor.name, kind, loader.name)
        self.sync.is_outward = not loader.is_database
        self._add_streams()

    def _add_streams(self) -> None:
        wanted = list(dict.fromkeys(choice.stream for choice in self._choices if choice.is_wanted))
        patterns = [name for name in wanted if re.search(r"[*?\[]", name)]
        named = [name for name in wanted if name not in patterns]
        named += [name for maps in self._maps[:1] for name in listed_streams(maps)]
        for name in dict.fromkeys(named):
            self.sync.streams += self._streams(name)
        if patterns and self.sync.is_outward and is_analytic(self.sync.kind):
            self.sync.outward = self._reading
        elif patterns:
            into = self._loader.name if self.sync.is_outward else self._destination("*")
            wording = f"{', '.join(patterns)} into {into}"
            self.sync.wildcards.append(Wildcard(self._guess, wording, self.sync.place.line))

    def _is_selected(self, stream: str) -> bool:
        fitting = [c for c in self._choices if fnmatchcase(stream.lower(), c.stream.lower())]
        dropped = [name[1:] for name in self._filters if name.startswith("!")]
        kept = [name for name in self._filters if not name.startswith("!")] or ["*"]
        return (
            any(choice.is_wanted for choice in fitting)
            and not any(not choice.is_wanted and choice.path == ["*"] for choice in fitting)
            and any(fnmatchcase(stream.lower(), name.lower()) for name in kept)
            and not any(fnmatchcase(stream.lower(), name.lower()) for name in dropped)
        )

    def _streams(self, name: str) -> Iterator[Stream]:
        flows = [Flow(name, self._selected(name), self._doubts)] if self._is_selected(name) else []
        for maps in self._maps:
            flows = [after for flow in flows for after in mapped(maps, flow)]
        for flow in flows:
            flow.record.respell(_conformed)
            # A database's streams are `schema-table`. Another's may just have hyphens.
            schema, _, table = (
                name.rpartition("-") if self._extractor.is_database else ("", "", name)
            )
            source = Name("", schema.rpartition("-")[2], table)
            doubts = [(causes.NOT_FOLLOWED, reason) for reason in flow.doubts]
            yield Stream(
                source,
                self._destination(flow.name),
                self.sync.place.line,
                flow.record,
                doubts=doubts,
            )

    def _selected(self, stream: str) -> Record:
        fitting = [c for c in self._choices if fnmatchcase(stream.lower(), c.stream.lower())]
        wanted = [choice.path[0] for choice in fitting if choice.is_wanted]
        unwanted = [c.path[0] for c in fitting if not c.is_wanted and len(c.path) == 1]
        # A tap sends its keys whether or not they are selected.
        keys = ["id"]
        for pattern, entry in as_dict(self._extractor.entry.get("metadata")).items():
            for key in _KEYS if fnmatchcase(stream.lower(), str(pattern).lower()) else ():
                keys += texts(at(entry, key))

        def others(name: str) -> str | None:
            path = name.split("__") if self._flattens and "__" in name.strip("_") else [name]
            if any(fnmatchcase(path[0].lower(), pattern.lower()) for pattern in unwanted):
                return None
            is_wanted = any(fnmatchcase(path[0].lower(), p.lower()) for p in (*wanted, *keys))
            return source_field(*filter(None, path)) if is_wanted else None

        record = Record(others=others)
        for name in wanted:
            if not re.search(r"[*?\[]", name):
                record.set(name, others(name))
        return record

    def _destination(self, stream: str) -> Name:
        config = self._loader.config
        parts = stream.split("-")
        schema = self._fill(
            first(config, "default_target_schema", "schema", "dataset", "dataset_id")
        )
        if len(parts) > 1:
            schema = self._fill(at(config, "schema_mapping", parts[-2], "target_schema")) or schema
        # Loaders from Meltano Hub default to the extractor's schema. Others use the stream's.
        if not schema and "namespace" not in self._loader.entry:
            schema = self._fill(f"${_LOAD_SCHEMA}")
        schema = schema or (parts[-2] if len(parts) in (2, 3) else hole("schema"))
        database = self._fill(
            first(config, "database", "dbname", "project", "project_id", "catalog")
        )
        if self.sync.is_outward:
            return Name("", "", _conformed(parts[-1]))
        return Name(database, schema, _conformed(parts[-1]))

    def _guess(self, table: Name) -> Iterator[Stream]:
        names = [table.table]
        for maps in reversed(self._maps):
            names = [earlier for name in names for earlier in (*names_before(maps, name), name)]
        prefixes = [c.stream.rpartition("-")[0] for c in self._choices if c.is_wanted]
        for prefix in dict.fromkeys([*filter(None, prefixes), ""]):
            prefix = table.schema if "*" in prefix else prefix
            for name in names:
                yield from self._streams(f"{prefix}-{name}" if prefix else name)

    def _reading(self, table: Name) -> Iterator[Stream]:
        listed = {name.lower() for name in texts(self._extractor.config.get("tables"))}
        is_narrow = any(choice.stream.strip("*") for choice in self._choices if choice.is_wanted)
        if f"{table.schema}.{table.table}" in listed if listed else is_narrow:
            yield from self._streams(f"{table.schema}-{table.table}")


def _choice(pattern: str) -> _Choice:
    stream, *path = re.split(r"(?<!\\)\.", pattern.removeprefix("!"))
    return _Choice(not pattern.startswith("!"), stream.replace("\\.", "."), path or ["*"])


def _conformed(name: Any) -> str:
    return re.sub(r"[^\w*]", "", re.sub(r"[-. ]", "_", str(name).strip().lower()))
