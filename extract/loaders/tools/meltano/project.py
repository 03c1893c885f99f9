"""meltano.yml: its plugins as an environment has them, and which of them run together."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ....dbt.documents import as_dict, as_list, line_of, named
from ....python.text import Place
from ...config.files import ConfigFiles
from ...config.values import at, first, merged, text, texts

# Loaders that write files or call applications have none of these in their name.
_DATABASES = re.compile(
    "snowflake|bigquery|postgres|redshift|duckdb|motherduck|databricks|mysql|mssql|sqlite|"
    "clickhouse|oracle|athena|trino|iceberg|starrocks|db2|cratedb"
)
_MAX_PARENTS = 20


@dataclass
class Plugin:
    name: str
    place: Place
    # The name of the plugin that it inherits from in the end, or its own.
    base: str
    namespace: str
    # Its entry, with what it inherits and what the environment overrides.
    entry: dict[Any, Any]

    @property
    def config(self) -> dict[Any, Any]:
        return as_dict(self.entry.get("config"))

    @property
    def is_database(self) -> bool:
        return bool(_DATABASES.search(f"{self.base} {first(self.entry, 'pip_url')}".lower()))


class Pipeline(NamedTuple):
    extractor: str
    mappings: tuple[str, ...]
    loader: str


class Project:
    def __init__(self, configs: ConfigFiles, file: str) -> None:
        root = as_dict(configs.load(file))
        included = configs.matching(posixpath.dirname(file), texts(root.get("include_paths")))
        self._parts = {file: root} | {f: as_dict(configs.load(f)) for f in included if f != file}
        self._env = as_dict(root.get("env"))
        self._environments = {text(e["name"]): e for _, e in self._listed("environments")}
        default = first(root, "default_environment")
        # The first is the one to go by when no known table tells.
        self.environments = sorted(self._environments, key=lambda name: name != default) or [""]

    def _listed(self, *path: str) -> Iterator[tuple[str, dict[Any, Any]]]:
        for file, part in self._parts.items():
            yield from ((file, entry) for entry in named(at(part, *path)))

    def variables(self, environment: str) -> dict[str, Any]:
        own = as_dict(at(self._environments.get(environment), "env"))
        return {**self._env, **own, "MELTANO_ENVIRONMENT": environment or None}

    def plugins(self, kind: str, environment: str) -> dict[str, Plugin]:
        listed = {
            text(entry["name"]): (file, entry) for file, entry in self._listed("plugins", kind)
        }
        changes = named(at(self._environments.get(environment), "config", "plugins", kind))
        overrides = {text(entry["name"]): entry for entry in changes}
        found = {}
        for name, (file, own) in listed.items():
            chain, base = [name], name
            while (parent := first(listed[base][1], "inherit_from")) and len(chain) < _MAX_PARENTS:
                if (base := parent) not in listed or base in chain:
                    break
                chain.append(base)
            entry: dict[Any, Any] = {}
            for link in reversed(chain):
                entry = _over(_over(entry, listed[link][1]), overrides.get(link, {}))
            namespace = first(own, "namespace") or name.replace("-", "_")
            found[name] = Plugin(name, Place(file, line_of(own)), base, namespace, entry)
        return found

    def mappings(self) -> dict[str, dict[Any, Any]]:
        """Return the config of each mapping, by the name that a job calls it."""
        return {
            text(mapping["name"]): as_dict(mapping.get("config"))
            for _, mapper in self._listed("plugins", "mappers")
            for mapping in named(mapper.get("mappings"))
        }

    def pipelines(self) -> list[Pipeline]:
        """An extractor that no job or schedule names has the loader ""."""
        extractors, loaders = self.plugins("extractors", ""), self.plugins("loaders", "")
        commands = [
            first(s, "extractor") + " " + first(s, "loader") for _, s in self._listed("schedules")
        ]
        for _, job in self._listed("jobs"):
            commands += (" ".join(texts(task)) for task in as_list(job.get("tasks")))
        found = []
        for command in commands:
            words: list[str] = []
            for word in command.split():
                words = [word] if word in extractors else [*words, word]
                if word in loaders and words[0] in extractors:
                    found.append(Pipeline(words[0], tuple(words[1:-1]), word))
                    words = []
        used = {pipeline.extractor for pipeline in found}
        used |= {first(entry, "inherit_from") for _, entry in self._listed("plugins", "extractors")}
        unused = [Pipeline(name, (), "") for name in extractors if name not in used]
        return list(dict.fromkeys(found + unused))


def _over(base: dict[Any, Any], entry: dict[Any, Any]) -> dict[Any, Any]:
    """Settings are merged. Any other key, such as `select`, is replaced."""
    both = {
        key: merged(base.get(key), entry.get(key) or base.get(key)) for key in ("config", "env")
    }
    return base | entry | both
