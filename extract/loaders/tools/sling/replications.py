"""Sling's replications."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from ....dbt.documents import as_dict, line_of
from ....python.text import Place, hole
from ... import causes
from ...config import queries
from ...config.files import ConfigFiles
from ...config.values import at, expanded, is_on, is_secret, line_with, text, texts
from ...syncs import Name, Record, Stream, Sync, Wildcard, source_field

_PLACEHOLDER = re.compile(r"(?<!\$)\{\s*([\w.]+)\s*\}")
_RENAME = re.compile(r"(.+?)\s+as\s+([^()]+)$", re.IGNORECASE)
_WORD = re.compile(r"""[\w$ ]+|["`\[].+["`\]]""")
# It stands for the table's name while a pattern is turned round.
_TABLE = "zzzztablezzzz"


def read_file(configs: ConfigFiles, file: str) -> Iterator[Sync]:
    document = configs.load(file)
    if as_dict(at(document, "streams")) and text(at(document, "source")):
        stem = posixpath.splitext(posixpath.basename(file))[0]
        yield Replication(configs, document, Place(file, line_of(document)), stem).sync
    elif document and not file.endswith(".json") and at(document, "streams") != {}:
        reason = "this looks like a Sling replication, but has no `source` or no map of `streams`"
        configs.gap(Place(file, line_of(document)), causes.BROKEN, reason)


class Replication:
    def __init__(
        self,
        configs: ConfigFiles,
        document: Any,
        place: Place,
        name: str,
        target: Name | None = None,
    ) -> None:
        """`target` has the database and schema of the target connection, where code gives them."""
        self._configs, self._target = configs, target or Name("", "", "")
        self._env = as_dict(document.get("env"))
        source, sink = (self._connection(document.get(end)) for end in ("source", "target"))
        name = f"{source}_to_{sink}" if name == "replication" or not name else name
        self.sync = Sync("sling", name, place, source, queries.dialect_of(source), sink)
        written = "" if place.file.endswith(".py") else configs.text(place.file)
        defaults, line = (
            as_dict(document.get("defaults")),
            line_with(written, "streams", place.line),
        )
        streams = {expanded(k, self._env): (k, v) for k, v in as_dict(document["streams"]).items()}
        self._listed = {key.lower() for key in streams}
        for key, (spelled, own) in streams.items():
            options = as_dict(defaults.get("target_options")) | as_dict(at(own, "target_options"))
            config = defaults | as_dict(own) | {"target_options": options}
            line = line_with(written, str(spelled), line)
            if not is_on(config.get("disabled")):
                self._add(key, config, line)

    def _connection(self, value: Any) -> str:
        """A connection may be a URL, with its password."""
        name = expanded(value, self._env)
        return re.split(r"[^\w\ue000\ue001-]", name, maxsplit=1)[0]

    def _add(self, key: str, config: dict[str, Any], line: int) -> None:
        is_pattern = "*" in key or ("?" in key and "://" not in key)
        names_each = re.search(
            r"\{\s*stream[_.](?:table|name|file_name)", text(config.get("object"))
        )
        if is_pattern and names_each and not is_on(config.get("single")):
            into = str(self._stream(key.replace("*", _TABLE), config, line).destination)
            wording = f"{_without_login(key)} into {into.replace(_TABLE, '*')}"
            guess = partial(self._guess, key, config, line)
            self.sync.wildcards.append(Wildcard(guess, wording, line))
            return
        stream = self._stream(key, config, line)
        if _is_file(text(config.get("object"))):
            self.sync.is_outward = True
        self.sync.streams.append(stream)

    def _guess(self, key: str, config: dict[str, Any], line: int, table: Name) -> Iterator[Stream]:
        head, separator, tail = key.rpartition("/" if _is_file(key) else ".")
        pattern, extension = posixpath.splitext(tail) if separator == "/" else (tail, "")
        probe = self._stream(f"{head}{separator}{_TABLE}{extension}", config, line).destination
        before, _, after = probe.table.lower().partition(_TABLE)
        if table.table.startswith(before) and table.table.endswith(after):
            name = table.table[len(before) : len(table.table) - len(after)]
            full = f"{head}{separator}{name}{extension}"
            if name and fnmatchcase(name, pattern.lower()) and full.lower() not in self._listed:
                yield self._stream(full, config, line)

    def _stream(self, key: str, config: dict[str, Any], line: int) -> Stream:
        source, values = _names(key)
        values = {name: _clean(value) for name, value in values.items()}
        values |= {"source_name": self.sync.system, "target_name": self.sync.target}
        if self._target.schema:
            values["target_schema"] = self._target.schema
        target = self._filled(text(config.get("object")), values)
        if _is_file(target):
            target = _names(target)[0].table
        destination = Name.of(re.sub(r'["`\[\]]', "", target))
        destination = Name(
            *(own or given for own, given in zip(destination, self._target, strict=True))
        )
        stream = Stream(source, destination, line)
        if sql := text(config.get("sql")):
            self._set_query(stream, sql, key)
        _select(stream, texts(config.get("select")), self.sync.kind)
        for name in queries.outputs(stream.query) if stream.query else ():
            stream.record.set(name, stream.record.get(name))
        if where := text(config.get("where")):
            if test := queries.expression(_without_placeholders(where, key), self.sync.kind):
                stream.record.filters.append(test)
            else:
                stream.doubts.append((causes.NOT_FOLLOWED, "its `where` could not be parsed"))
        if config.get("transforms"):
            stream.doubts.append((causes.NOT_FOLLOWED, "its `transforms` are not followed"))
        stream.record.respell(partial(_cased, text(at(config, "target_options", "column_casing"))))
        return stream

    def _filled(self, template: str, values: dict[str, str]) -> str:
        def fill(found: re.Match[str]) -> str:
            name = found[1].replace("stream.", "stream_")
            given = self._env.get(name.removeprefix("env.")) if not is_secret(name) else None
            known = values.get(re.sub("_(?:lower|upper)$", "", name))
            return known if known is not None else expanded(given, {}) or hole(name)

        return _PLACEHOLDER.sub(fill, expanded(template, self._env))

    def _set_query(self, stream: Stream, sql: str, key: str) -> None:
        if sql.startswith("file://"):
            path = posixpath.normpath(sql.removeprefix("file://"))
            near = posixpath.join(posixpath.dirname(self.sync.place.file), path)
            files = self._configs.workspace.files
            file = next((f for f in (path, posixpath.normpath(near)) if f in files), None)
            sql = self._configs.text(file) if file else ""
            self._configs.included.update(filter(None, [file]))
        found = sql and queries.query(_without_placeholders(sql, key), self.sync.kind, self.sync)
        stream.query = found or ""
        if not found:
            stream.doubts.append((causes.NOT_FOLLOWED, "its `sql` could not be read"))


def _select(stream: Stream, items: list[str], dialect: str) -> None:
    wanted = [item for item in items if not item.startswith(("-", "@"))]
    patterns = [item.lower() for item in wanted if "*" in item and "(" not in item]
    unwanted = [_unquoted(item[1:]).lower() for item in items if item.startswith("-")]

    def others(name: str) -> str | None:
        is_wanted = not wanted or any(fnmatchcase(name.lower(), p) for p in patterns)
        is_wanted &= not any(fnmatchcase(name.lower(), p) for p in unwanted)
        return source_field(name) if is_wanted else None

    stream.record = record = Record(others=others)
    for item in wanted:
        old, new = found.groups() if (found := _RENAME.match(item)) else (item, item)
        if item.lower() in patterns:
            continue
        if _WORD.fullmatch(old):
            record.fields.setdefault(_unquoted(old), None)
            record.set(_unquoted(new), source_field(_unquoted(old)))
        elif found and (sql := queries.expression(old, dialect)):
            record.set(_unquoted(new), sql)
        else:
            stream.doubts.append((causes.NOT_FOLLOWED, "an item of its `select` could not be read"))


def _names(key: str) -> tuple[Name, dict[str, str]]:
    """Return the stream as a table, and the variables that it gives to `object`."""
    if not _is_file(key):
        name = Name.of(re.sub(r'["`\[\]]', "", key))
        values = {"stream_schema": name.schema, "stream_table": name.table, "stream_name": key}
        return name, values
    path = _without_login(key).partition("://")[2] or key
    folder, file = posixpath.split(path.rstrip("/*").removesuffix("/*.csv"))
    if "*" in file:
        folder, file = posixpath.split(folder)
    stem, _, extension = file.partition(".")
    values = {"stream_file_name": stem, "stream_file_ext": extension, "stream_name": path}
    return Name("", "", stem), values | {"stream_file_folder": posixpath.basename(folder)}


def _is_file(key: str) -> bool:
    return "/" in key or key.lower().endswith((".csv", ".json", ".jsonl", ".parquet", ".xlsx"))


def _without_login(url: str) -> str:
    return re.sub(r"(?<=://).*@", "", url).partition("?")[0] if "://" in url else url


def _without_placeholders(sql: str, key: str) -> str:
    """The incremental window decides when a row is loaded, and not whether."""
    sql = re.sub(r"\{incremental_where_cond\}", "TRUE", sql.replace("{fields}", "*"))
    name = _names(key)[0]
    sql = sql.replace("{stream_table}", name.table).replace("{stream_schema}", name.schema)
    return re.sub(r"\$?\{\s*(\w+)[\w.]*\s*\}", r"\1()", sql.replace("{stream_name}", str(name)))


def _unquoted(name: str) -> str:
    return name.strip().strip('"`[]')


def _clean(name: str) -> str:
    return re.sub(r"^(?=\d)", "_", re.sub(r"[^\w\ue000\ue001]+", "_", name.strip()))


def _cased(casing: str, name: str) -> str:
    if casing in ("", "source", "normalize"):
        return name
    if casing == "snake":
        name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)
    return _clean(name).replace("_", "") if casing == "camel" else _clean(name)
