"""Changes to what dbt's YAML and configs say."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from ..results import SettingChange
from ..versions.sides import Side
from .comparison import Comparison

Settings = dict[tuple[str, str], list[str]]

_OF_NODES = """
    SELECT node, name, value FROM configured
    UNION ALL SELECT node, 'description', text FROM description
    UNION ALL SELECT id, '', kind FROM relation
        WHERE kind IN ('source', 'exposure') AND id IN (SELECT relation FROM declared)"""
_ONLY_DOCUMENTS = re.compile(r"description|meta\..*|tags|docs|listed|group|access|deprecation_date")
_DECIDES_ROWS = re.compile(
    r"column_types|delimiter|strategy|check_cols|updated_at|\w*hard_deletes|dbt_valid_to_current"
)
_DECIDES_INCREMENTS = re.compile(
    r"unique_key|incremental_\w+|merge_\w+|predicates|lookback|begin|event_time|batch_size"
)
_WRITES = re.compile(r"\b(update|insert|merge|delete)\b", re.IGNORECASE)


def setting_changes(comparison: Comparison) -> list[SettingChange]:
    return [*_of_nodes(comparison), *_of_singular_tests(comparison)]


def needs_building(change: SettingChange) -> bool:
    is_built = change.kind in ("model", "seed", "snapshot", "column")
    return is_built and not (_ONLY_DOCUMENTS.fullmatch(change.setting) or is_test(change))


def is_test(change: SettingChange) -> bool:
    return change.setting.startswith("test ")


def decides_rows(change: SettingChange, is_incremental: bool) -> bool:
    values = f"{change.was} {change.now}"
    if change.kind not in ("model", "seed", "snapshot"):
        return False
    if change.setting == "materialized":
        return "incremental" in values
    if change.setting.endswith("_hook"):
        return bool(_WRITES.search(values))
    is_added_to = is_incremental or change.kind == "snapshot"
    return bool(
        _DECIDES_ROWS.fullmatch(change.setting)
        or (is_added_to and _DECIDES_INCREMENTS.fullmatch(change.setting))
    )


def collected(rows: list[tuple[str, str, str]], id: Callable[[str], str] = str) -> Settings:
    found = defaultdict(list)
    for node, name, value in sorted(rows):
        found[id(node), name].append(value)
    return found


def differing(was: Settings, now: Settings) -> Iterator[tuple[str, str, str | None, str | None]]:
    """Yield each setting that differs. Of a node that came or went, yield only that."""
    for node, name in sorted(
        key for key in was.keys() | now.keys() if was.get(key) != now.get(key)
    ):
        before, after = was.get((node, name), []), now.get((node, name), [])
        if not name or ((node, "") in was) == ((node, "") in now):
            own = [v for v in before if v not in after], [v for v in after if v not in before]
            yield (
                node,
                name,
                *(", ".join(_plain(name, value) for value in values) or None for values in own),
            )  # type: ignore[misc]


def _plain(name: str, value: str) -> str:
    if name.startswith("test ") and value == "{}":
        return "no options"
    return value[1:-1] if re.fullmatch(r'"[^"\\]*"', value) and name != "description" else value


def _of_nodes(comparison: Comparison) -> Iterator[SettingChange]:
    base, head = comparison.base, comparison.head
    sources = {name: id for id in head.places for name in head.aliases[id][-1:]}
    moved = {
        id: sources[name]
        for id in base.places.keys() - base.made
        for name in base.aliases[id][-1:]
        if name in sources
    }
    relations = moved | comparison.matched

    def in_head(node: str) -> str:
        relation, name = (node, "") if node in base.kinds else base.store.names.split(node)
        name = comparison.renamed.get((relation, name), name)
        return relations.get(relation, relation) + f".{name}" * bool(name)

    def listed(side: Side) -> set[tuple[str, str, str]]:
        uses = """SELECT relation, upstream FROM depends_on d
            JOIN relation r ON r.id = d.relation AND kind = 'exposure'"""
        known = relations if side is base else {}
        short = head.store.short
        return {
            *side.store.rows(_OF_NODES),
            *(
                (id, "depends_on", short(known.get(read, read)))
                for id, read in side.store.rows(uses)
            ),
        }

    before, after = listed(base), listed(head)
    # Most settings are the same on both sides, and there are very many.
    shifted = {old for old, new in relations.items() if old != new} | {
        old for old, _ in comparison.renamed
    }
    nodes = {row[0] for row in before ^ after}
    nodes |= {row[0] for row in before if row[0].startswith(tuple(shifted))}
    nodes |= set(map(in_head, nodes))
    was = collected([row for row in before if row[0] in nodes], in_head)
    now = collected([row for row in after if row[0] in nodes])
    for old, new in moved.items():
        if old != new:
            was[new, "relation"], now[new, "relation"] = [old], [new]
    unread = comparison.doubts.broken.difference(base.mistakes, head.mistakes)
    is_unsure = any(file.endswith((".yml", ".yaml")) for file in unread)
    for node, name, old_value, new_value in differing(was, now):
        side = (
            head if node in head.kinds or head.store.names.split(node)[0] in head.places else base
        )
        side = base if not name and new_value is None else side
        relation = node if node in side.kinds else side.store.names.split(node)[0]
        is_kept = relation in relations.values() or (
            relation in base.places and relation in head.places
        )
        if (is_kept or (not name and node == relation)) and not (
            is_unsure and None in (old_value, new_value)
        ):
            kind = side.kinds.get(node, "column")
            yield SettingChange(
                id=node,
                name=side.store.short(node),
                kind=kind,
                setting=name,
                was=old_value,
                now=new_value,
            )


def _of_singular_tests(comparison: Comparison) -> Iterator[SettingChange]:
    def tests(side: Side) -> dict[str, str]:
        rows = side.store.rows("SELECT DISTINCT test, file FROM data_test WHERE kind = 'singular'")
        return {
            id: " ".join(re.sub(r"--.*", "", side.text(file) or "").split()) for id, file in rows
        }

    was, now = tests(comparison.base), tests(comparison.head)
    for id in sorted(was.keys() | now.keys()):
        if was.get(id) != now.get(id):
            setting = "sql" if id in was and id in now else ""
            before, after = (
                found.get(id) if setting or id not in found else "test" for found in (was, now)
            )
            yield SettingChange(
                id=id,
                name=id.rpartition(".")[2],
                kind="test",
                setting=setting,
                was=before,
                now=after,
            )


def mentions(side: Side, relation: str, name: str) -> Iterator[str]:
    """Yield the settings and tests of `relation` that name its column `name`."""
    word = re.compile(rf"(?<![\w']){re.escape(name)}(?![\w'])", re.IGNORECASE)
    naming = re.compile(
        r"unique_key|cluster_by|partition_by|merge_\w+|check_cols|updated_at|event_time|test .*"
    )
    query = "SELECT name, value FROM configured WHERE node IN ? ORDER BY ALL"
    for setting, value in side.store.rows(query, [relation]):
        if naming.fullmatch(setting) and any(map(word.search, _texts(json.loads(value)))):
            yield setting
    query = "SELECT name FROM configured WHERE node IN ? AND name = 'data_type'"
    is_enforced = side.store.values(
        "SELECT 1 FROM property WHERE node IN ? AND name = 'contract'", [relation]
    )
    if is_enforced and side.store.values(query, [f"{relation}.{name}"]):
        yield "contract"


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        skipped = (
            "name",
            "description",
            "values",
            "to",
            "field",
            "data_type",
            "granularity",
            "compare_model",
        )
        value = [item for key, item in value.items() if key not in skipped]
    if isinstance(value, list):
        yield from (text for item in value for text in _texts(item))
    elif isinstance(value, str):
        yield value
