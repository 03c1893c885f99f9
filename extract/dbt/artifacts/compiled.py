"""The SQL that dbt compiled: whether it is current, and how it lines up with the model's file."""

import hashlib
import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from ..jinja.macros import Macro
from ..project import Node, Project
from .files import ManifestNode

_INLINED = "__dbt__cte__"
_MAX_ALIGNED_LINES = 3000


class CompiledSql:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._manifest = project.artifacts.manifest
        self._nodes = {
            node.unique_id: node
            for owner in (*project.neighbours.values(), project)
            for node in owner.nodes
        }
        self._changed_macros: dict[str, str] = {}

    def staleness(self, node: Node, macros: Iterable[Macro]) -> str:
        """Say what has changed since dbt compiled `node`, which now uses `macros`."""
        recorded = node.recorded
        assert recorded
        if not _has_recorded_code(node, recorded):
            return "its file changed"
        used = [f"macro.{m.package}.{m.name}" for m in macros if m.origin == "files"]
        for id in [*recorded.depends_on.macros, *sorted(used)]:
            if name := self._changed_macro(id):
                return f"the macro {name} changed"
        for id in recorded.depends_on.nodes:
            was = self._manifest.nodes.get(id) or self._manifest.sources.get(id)
            if was and id not in self._nodes:
                return f"{was.name} was removed or disabled"
        return ""

    def _changed_macro(self, id: str) -> str:
        if id not in self._changed_macros:
            self._changed_macros[id] = ""  # Macros may call each other in a circle.
            _, package, name = [*id.split(".", 2), "", ""][:3]
            was, changed = self._manifest.macros.get(id), ""
            if any(installed.name == package for installed in self._project.packages):
                now = self._project.macros.get(package, name)
                if _plain(now.text if now else "") != _plain(was.macro_sql if was else ""):
                    changed = name
            for called in was.depends_on.macros if was else ():
                changed = changed or self._changed_macro(called)
            self._changed_macros[id] = changed
        return self._changed_macros[id]

    def parents(self, node: Node) -> list[str]:
        """Return the relations that dbt found the model to depend on."""
        ids = node.recorded.depends_on.nodes if node.recorded else []
        return [self._nodes[id].relation.id for id in ids if id in self._nodes]

    def lacks_columns(self, node: Node) -> bool:
        """Whether the catalog has columns that the SQL never names: a query gave no rows."""
        sql = ((node.recorded and node.recorded.compiled_code) or "").lower()
        columns = self._project.artifacts.catalog.columns(node.unique_id)
        return not all(name in sql for name in columns)

    def text(self, node: Node) -> str | None:
        """Return the model's own SQL, naming relations as we do; None if it cannot be had."""
        recorded = node.recorded
        assert recorded and recorded.compiled_code is not None
        sql = _without_inlined_models(recorded.compiled_code, recorded)
        if sql is None:
            return None
        names = {}
        for id in (*recorded.depends_on.nodes, node.unique_id):
            if (parent := self._nodes.get(id)) and parent.recorded:
                now = parent.relation.render()
                if _INLINED in sql:
                    for name in (parent.recorded.alias, parent.name):
                        names[f"{_INLINED}{name}"] = now
                if parent.recorded.relation_name not in (None, "", now):
                    names[str(parent.recorded.relation_name)] = now
        if names:
            pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
            sql = re.sub(rf"(?<![\w.])(?:{pattern})(?!\w)", lambda old: names[old[0]], sql)
        return None if _INLINED in sql else sql.replace("\r\n", "\n")


def _plain(text: str | None) -> str:
    return (text or "").replace("\r\n", "\n").lstrip("\ufeff").strip()


def _has_recorded_code(node: Node, recorded: ManifestNode) -> bool:
    code = _plain(node.code)
    if recorded.raw_code and _plain(recorded.raw_code) == code:
        return True
    return hashlib.sha256(code.encode()).hexdigest() == recorded.checksum.get("checksum")


def _without_inlined_models(sql: str, recorded: ManifestNode) -> str | None:
    """dbt puts ephemeral models first in the query's WITH, which it adds if there is none."""
    if not recorded.extra_ctes:
        return sql
    before, found, after = sql.partition(", ".join(cte.sql or "\0" for cte in recorded.extra_ctes))
    if not found:
        return None
    if after.startswith(","):
        return f"{before} {after[1:]}"
    return before.rstrip()[: -len("with")] + after


def aligned_lines(sql: str, node: Node) -> list[int]:
    """Return, for each line of compiled SQL, the line of the file that most likely gave it."""
    compiled = [line.strip() for line in sql.split("\n")]
    source = [line.strip() for line in (node.code or "").split("\n")]
    if node.is_absent:
        return [node.line] * len(compiled)
    ours = [at for at, line in enumerate(source) if line][:_MAX_ALIGNED_LINES]
    theirs = [at for at, line in enumerate(compiled) if line][:_MAX_ALIGNED_LINES]
    matcher = SequenceMatcher(None, [source[at] for at in ours], [compiled[at] for at in theirs])
    found = {}
    for tag, start, end, their_start, their_end in matcher.get_opcodes():
        candidates = ours[start:end]
        if tag != "equal":
            # Lines that hold only statements, comments or config leave nothing behind.
            silent = re.compile(r"\{%.*%\}$|\{#|\{\{-?\s*config\b")
            candidates = [at for at in candidates if not silent.match(source[at])]
        for step, at in enumerate(theirs[their_start:their_end] if candidates else ()):
            found[at] = candidates[min(step, len(candidates) - 1)]
    lines, last = [], 0
    for at in range(len(compiled)):
        lines.append(node.line + (last := found.get(at, last)))
    return lines
