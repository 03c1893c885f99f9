"""The table mappings of AWS Database Migration Service."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from typing import TYPE_CHECKING, Any

from ...dbt.documents import as_dict, line_of
from ...python.text import Place, hole
from .. import causes
from ..config import queries
from ..config.files import ConfigFiles
from ..config.values import at, expanded, first, mappings
from ..syncs import Name, Record, Stream, Sync, Wildcard, is_given, literal, quoted, source_field

if TYPE_CHECKING:
    from ..config.terraform.modules import Module

_Rule = dict[str, Any]
_COMPARISONS = {"eq": "=", "noteq": "<>", "gte": ">=", "lte": "<=", "ste": "<="}
_HARMLESS = ("change-data-type", "define-primary-key", "include-column")
_RENAMING = re.compile(r"rename|convert-\w+case|(?:add|remove|replace)-(?:pre|suf)fix")


def read_file(configs: ConfigFiles, file: str) -> Iterator[Sync]:
    """A file that no Terraform names: the rules alone, or a task as the AWS CLI gives it."""
    written = configs.text(file)
    if not file.endswith((".json", ".yml", ".yaml")):
        written = re.sub(r"\$\{([^{}]*)\}", lambda found: hole(found[1]), written)
    document = configs.parse(written, file, not file.endswith((".yml", ".yaml")))
    stem = posixpath.basename(file).partition(".")[0]
    stem = re.sub(r"[-_]?(?:table[-_]?)?mappings?$", "", stem) or posixpath.basename(
        posixpath.dirname(file)
    )
    for name, task in _tasks(document, stem):
        mapping, settings = task.get("TableMappings", task), task.get("ReplicationTaskSettings")
        place = Place(file, line_of(task))
        mapping, settings = (_inner(configs, given, place) for given in (mapping, settings))
        name = expanded(first(task, "ReplicationTaskIdentifier"), {}) or name
        sync = Sync("dms", name, place, name)
        _Mapping(sync, mapping, Name("", _target_schema(settings), ""))
        yield sync


def _tasks(document: Any, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for item in mappings(document):
        if "rules" in item or "TableMappings" in item:
            yield name, item
        else:
            for key, value in item.items():
                yield from _tasks(
                    value, name if key in ("Properties", "ReplicationTasks") else str(key)
                )


def _inner(configs: ConfigFiles, given: Any, place: Place) -> Any:
    if not isinstance(given, str):
        return given
    return configs.parse("\n" * (place.line - 1) + given, place.file, is_json=True)


def read_module(configs: ConfigFiles, module: "Module") -> Iterator[Sync]:
    from ..config.terraform.reading import owner, setting, whole

    for task in module.resources(("aws_dms_replication_task", "aws_dms_replication_config")):
        source, target = (owner(task.get(f"{end}_endpoint_arn")) for end in ("source", "target"))
        system = setting(source, "database_name")
        system = system if is_given(system) else (source or task).label
        sync = Sync("dms", task.label, task.place, system, setting(source, "engine_name"))
        sync.target = target.label if target else ""
        given = task.get("table_mappings")
        settings = task.get("replication_task_settings") or task.get("replication_settings")
        schema = _target_schema(whole(configs, settings, task))
        mapping = whole(configs, given, task)
        if file := getattr(given, "file", ""):
            configs.included.add(file)
        if mappings(at(mapping, "rules")):
            _Mapping(sync, mapping, Name(setting(target, "database_name"), schema, ""), file)
        else:
            configs.gap(
                task.place, causes.UNKNOWN_NAME, "the table mappings of this task are not known"
            )
        yield sync


def _target_schema(settings: Any) -> str:
    return first(at(settings, "TargetMetadata"), "TargetSchema")


class _Mapping:
    def __init__(self, sync: Sync, mapping: Any, target: Name, file: str = "") -> None:
        rules = mappings(at(mapping, "rules"))
        self._target, self._file = target, file
        self._line = 1 if file else sync.place.line
        self._changes = [rule for rule in rules if rule.get("rule-type") == "transformation"]
        selections = [rule for rule in rules if rule.get("rule-type") == "selection"]
        self._excluded = [rule for rule in selections if rule.get("rule-action") == "exclude"]
        for rule in selections:
            schema, table = _located(rule, "schema"), _located(rule, "table")
            if rule.get("rule-action") not in ("include", "explicit"):
                continue
            if rule.get("rule-action") == "explicit" or not re.search(r"%|\[[^_]", schema + table):
                names = (name.replace("[_]", "_") for name in (schema, table))
                sync.streams += self._streams(rule, *names)
            else:
                line = sync.place.line if file else max(line_of(rule), self._line)
                is_loose = schema == "%" and not target.schema
                guess = partial(self._guess, rule)
                sync.wildcards.append(Wildcard(guess, f"{schema}.{table}", line, is_loose))

    def _streams(self, rule: _Rule, schema: str, table: str) -> Iterator[Stream]:
        if any(_locates(excluded, schema, table) for excluded in self._excluded):
            return
        own = [change for change in self._changes if _locates(change, schema, table)]
        target = Name(
            self._target.database,
            self._target.schema or _changed(own, "schema", schema),
            _changed(own, "table", table),
        )
        line = max(line_of(rule), self._line)
        stream = Stream(Name("", schema, table), target, line, file=self._file)
        _change_columns([change for change in own if change.get("rule-target") == "column"], stream)
        for given in mappings(rule.get("filters")):
            if test := _filter(given):
                stream.record.filters.append(test)
            else:
                stream.doubts.append((causes.NOT_FOLLOWED, "one of its filters is not followed"))
        yield stream

    def _guess(self, rule: _Rule, known: Name) -> Iterator[Stream]:
        written = _located(rule, "schema")
        schemas = _origins(self._changes, "schema", known.schema) if "%" in written else [written]
        if self._target.schema and "%" in written:
            schemas = [hole("schema")] if written == "%" else []
        for schema in schemas:
            for table in _origins(self._changes, "table", known.table):
                if _locates(rule, schema, table):
                    yield from self._streams(rule, schema.replace("[_]", "_"), table)


def _located(rule: _Rule, level: str) -> str:
    locator = as_dict(rule.get("object-locator"))
    return (
        first(locator, f"{level}-name") or (level == "table" and first(locator, "view-name")) or "%"
    )


def _matches(pattern: str, name: str) -> bool:
    """DMS minds case, but a name that is worked out from a known table has lost its own."""
    glob = re.sub(r"\[[^\]]*\]|[%_*?]", lambda m: {"%": "*", "_": "?"}.get(m[0], m[0]), pattern)
    return name == pattern or fnmatchcase(name.lower(), glob.lower())


def _locates(rule: _Rule, schema: str, table: str) -> bool:
    return _matches(_located(rule, "schema"), schema) and _matches(_located(rule, "table"), table)


def _changed(rules: list[_Rule], level: str, name: str) -> str:
    """Each rule finds its object by the name that it has in the source."""
    new = name
    for rule in rules:
        if rule.get("rule-target") == level and _matches(_located(rule, level), name):
            new = _renamed(rule, new)
    return new


def _affix(rule: _Rule) -> tuple[str, str]:
    """Return what a rule takes off one end of a name, and what it puts there."""
    action, value = first(rule, "rule-action"), first(rule, "value").lower()
    old = value if action.startswith("remove") else first(rule, "old-value").lower()
    return old, "" if action.startswith("remove") else value


def _swapped(rule: _Rule, name: str, old: str, new: str) -> str:
    action = first(rule, "rule-action")
    if action.endswith("-prefix") and name.lower().startswith(old):
        return new + name[len(old) :]
    if action.endswith("-suffix") and name.lower().endswith(old):
        return name[: len(name) - len(old)] + new
    return name


def _renamed(rule: _Rule, name: str) -> str:
    if rule.get("rule-action") == "rename":
        return first(rule, "value") or hole("name")
    return _swapped(rule, name, *_affix(rule))


def _origins(rules: list[_Rule], level: str, name: str) -> list[str]:
    """Return the source names that the rules may have turned into `name`, the likeliest first."""
    found = [name]
    for rule in reversed([rule for rule in rules if rule.get("rule-target") == level]):
        if rule.get("rule-action") == "rename":
            is_its = first(rule, "value").lower() in found
            earlier = [_located(rule, level)] if is_its and "%" not in _located(rule, level) else []
        else:
            earlier = [_swapped(rule, known, *reversed(_affix(rule))) for known in found]
        found = list(dict.fromkeys([*earlier, *found]))[:32]
    return found


def _change_columns(rules: list[_Rule], stream: Stream) -> None:
    removals = [_located(r, "column") for r in rules if r.get("rule-action") == "remove-column"]
    kept = [_located(r, "column") for r in rules if r.get("rule-action") == "include-column"]
    masks = [rule for rule in rules if first(rule, "rule-action").startswith("data-masking")]
    renames = [rule for rule in rules if _RENAMING.fullmatch(first(rule, "rule-action"))]

    def others(name: str) -> str | None:
        for origin in _origins(renames, "column", name):
            is_kept = not kept or any(_matches(pattern, origin) for pattern in kept)
            is_kept &= not any(_matches(pattern, origin) for pattern in removals)
            if is_kept and _changed(renames, "column", origin).lower() == name.lower():
                is_masked = any(_matches(_located(mask, "column"), origin) for mask in masks)
                return f"MASK({source_field(origin)})" if is_masked else source_field(origin)
        return None

    stream.record = record = Record(others=others)
    for rule in rules:
        action, value = first(rule, "rule-action"), first(rule, "value")
        if action == "rename" and is_given(value):
            record.set(value, others(value))
        elif action == "add-column" and (sql := _expression(first(rule, "expression"))):
            record.set(value, sql)
        elif action not in (*_HARMLESS, "remove-column") and rule not in (*masks, *renames):
            stream.doubts.append((causes.NOT_FOLLOWED, f"its rule {action[:40]} is not followed"))


def _expression(written: str) -> str | None:
    """An expression is SQLite's. `$AR_H_...` and `$AR_M_...` are about the change itself."""

    def name(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0]
        return f"{found[1]}()" if re.match("AR_[HM]_", found[1]) else quoted(found[1])

    return queries.expression(re.sub(r"'[^']*'|\$(\w+)", name, written) or "NULL", "sqlite")


def _filter(given: dict[str, Any]) -> str | None:
    """The conditions of one filter are alternatives."""
    column, tests = source_field(first(given, "column-name")), []
    for condition in mappings(given.get("filter-conditions")):
        kind = first(condition, "filter-operator")
        low, high = (literal(condition.get(f"{end}-value")) for end in ("start", "end"))
        if kind in _COMPARISONS:
            tests.append(f"{column} {_COMPARISONS[kind]} {literal(condition.get('value'))}")
        elif kind in ("between", "notbetween"):
            tests.append(f"{column} {'NOT ' * (kind != 'between')}BETWEEN {low} AND {high}")
        elif kind in ("null", "notnull"):
            tests.append(f"{column} IS {'NOT ' * (kind != 'null')}NULL")
        else:
            return None
    return " OR ".join(tests) if first(given, "column-name") else None
