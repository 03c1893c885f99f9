"""Turns each model into SQL: dbt's own while that is current, and otherwise our rendering."""

import re
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import msgspec
from jinja2 import TemplateSyntaxError

from ...facts import Facts, Row
from ...inputs import DeferredModel, Inputs, Lookup, Script, Table
from ...work.memo import Job, Memo, fingerprint
from .. import causes
from ..artifacts.compiled import CompiledSql, aligned_lines
from ..jinja.placement import fill_empty_loops, place_unknown_calls
from ..jinja.rendering import Gap, Rendering, describe
from ..jinja.templates import Templates, line_map
from ..project import Node, Project
from ..references import literal_references
from . import python
from .snapshots import with_history_columns
from .unrendered import rendered_digest, unrendered_digest

_WORD = re.compile(r"\w+")
_TEXT = re.compile(r"--[^\n]*|'[^']*'")
_COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/", re.DOTALL)
_ADAPTERS_MATERIALIZATIONS = {
    "view", "table", "incremental", "ephemeral", "snapshot", "external",
    "materialized_view", "dynamic_table", "streaming_table",
}  # fmt: skip


@dataclass
class Branch:
    """A model as it renders in a full run, or in an incremental one."""

    rendering: Rendering
    sql: str | None
    lines: list[int]
    # The model may have more columns than `sql` gives it.
    is_open: bool = False


class Rendered(msgspec.Struct, array_like=True):
    scripts: list[Script] = []
    rows: dict[str, list[Row]] = {}
    # Not empty when it must be rendered again, once the columns of these are known.
    needs: list[str] = []


class Models:
    def __init__(self, templates: Templates, project: Project) -> None:
        self._templates = templates
        self._project = project
        self._compiled = CompiledSql(project)

    def read(self, nodes: list[Node], inputs: Inputs, memo: Memo) -> None:
        project = self._project
        manifest = project.settings.compiled and project.artifacts.manifest_stamp
        shared = fingerprint(
            project.setting, manifest, manifest and project.artifacts.catalog_stamp
        )
        graph = cache(lambda: fingerprint([node.fingerprint() for node in project.nodes]))
        jobs = []
        for node in nodes:
            code = node.code or ""
            seen = project.macros.may_read_graph(code) and graph()
            key = fingerprint("model", shared, node.fingerprint(), seen)
            jobs.append(Job(key, 0.4 + code.count("{%"), partial(self._read, node)))
        for node, rendered in zip(nodes, memo.results(jobs, Rendered), strict=True):
            inputs.scripts += rendered.scripts
            for relation, rows in rendered.rows.items():
                inputs.facts.rows[relation] += rows
            if rendered.needs:
                id, render = node.relation.id, partial(self._read_later, node)
                inputs.deferred.append(DeferredModel(id, frozenset(rendered.needs) - {id}, render))

    def _read(self, node: Node) -> Rendered:
        facts = Facts()
        if node.language == "python" or node.code is None:
            self._read_python(node, facts)
            return Rendered(rows=facts.rows)
        branches = self._branches(node, Table)
        needs = {id for branch in branches for id in branch.rendering.inspected}
        if not needs:
            return Rendered(self._scripts(node, branches, facts), facts.rows)
        needs.update(*(branch.rendering.references for branch in branches))
        needs.update(literal_references(node.code, node, self._project))
        return Rendered(needs=sorted(needs))

    def _read_later(self, node: Node, tables: Lookup, facts: Facts) -> list[Script]:
        return self._scripts(node, self._branches(node, tables), facts)

    def _read_python(self, node: Node, facts: Facts) -> None:
        rendering = Rendering(self._templates, self._project, node.package, node)
        for call in python.calls(node.code or ""):
            rendering.line = call.line
            if call.name == "ref" and call.args and all(call.args):
                rendering.ref(*call.args, **call.kwargs)
            elif call.name == "source" and len(call.args) == 2 and all(call.args):
                rendering.source(*call.args)
        if node.language == "python":
            reason = "a Python model has table lineage only"
            rendering.gaps.append(Gap(1, causes.PYTHON_MODEL, reason))
        self._record(node, rendering.references, rendering.gaps, facts)
        facts.add("dbt_model", node.relation.id, self._project.root.file, "none", "")
        facts.add("model_text", node.relation.id, "", fingerprint(node.code))

    def _branches(self, node: Node, tables: Lookup) -> list[Branch]:
        full = self._render(node, tables, incremental=False)
        if not full.rendering.has_branches:
            return [full]
        incremental = self._render(node, tables, incremental=True)
        is_same = incremental.sql is not None and _is_same(incremental.sql, full.sql)
        return [full] if is_same else [full, incremental]

    def _render(self, node: Node, tables: Lookup, incremental: bool) -> Branch:
        project, code = self._project, node.code or ""
        rendering = Rendering(
            self._templates,
            project,
            node.package,
            node,
            execute=True,
            incremental=incremental,
            tables=tables,
        )
        try:
            with rendering.active() as templates:
                pieces = place_unknown_calls(templates.pieces(code))
        except Exception as error:
            if isinstance(error, TemplateSyntaxError):
                rendering.line = error.lineno
            rendering.gap(causes.NOT_RENDERED, describe(error))
            pieces = None
        if pieces is None:
            rendering.references = literal_references(code, node, project) | rendering.references
            return Branch(rendering, None, [])
        # A string's escapes can make half a character, which nothing can store.
        sql = "".join(piece.text for piece in pieces).encode(errors="replace").decode()
        if any(gap.cause is causes.WAREHOUSE_QUERY for gap in rendering.gaps):
            if not _TEXT.sub("", sql).strip():
                return Branch(rendering, None, [])
            sql = fill_empty_loops(sql)
        for name, line in rendering.unset_environment.items():
            # In a string it changes no lineage, and in a condition it acts as a target's name does.
            if name.lower() in _TEXT.sub("", sql).lower():
                reason = f"the environment variable {name} has no default"
                rendering.gaps.append(Gap(line, causes.UNSET_VARIABLE, reason))
        return Branch(rendering, sql, line_map(pieces, node.line), rendering.is_open)

    def _scripts(self, node: Node, branches: list[Branch], facts: Facts) -> list[Script]:
        references: dict[str, int] = {}
        for branch in reversed(branches):
            references |= branch.rendering.references
        gaps = [gap for branch in branches for gap in branch.rendering.gaps]
        origin, stale = "rendered", ""
        if self._project.settings.compiled and node.recorded and node.recorded.compiled_code:
            compiled, stale = self._current_sql(node, branches, references)
            if compiled is not None:
                origin = "compiled"
                if not any(_is_same(compiled, branch.sql) for branch in branches):
                    branches, gaps = self._prefer_compiled(node, compiled, branches)
                    references = {id: references.get(id, 1) for id in self._compiled.parents(node)}
                elif len(branches) == 1:
                    gaps = []
                for branch in branches:
                    branch.is_open = branch.is_open and self._compiled.lacks_columns(node)
        self._record(node, references, gaps + _beside_the_sql(node, references, branches), facts)
        scripts = [
            self._script(node, branch, appends=at > 0)
            for at, branch in enumerate(branches)
            if branch.sql is not None and branches[0].sql is not None
        ]
        origin = origin if scripts else "none"
        texts = [script.sql for script in scripts]
        unrendered = unrendered_digest(
            node.code or "",
            "\n".join(texts) if len(texts) == len(branches) else None,
            any(gap.cause is not causes.UNKNOWN_NODE for gap in gaps),
            {macro for branch in branches for macro in branch.rendering.macros},
            self._project.macros,
        )
        facts.add("model_text", node.relation.id, rendered_digest(texts), unrendered)
        facts.add("dbt_model", node.relation.id, self._project.root.file, origin, stale)
        return scripts

    def _current_sql(
        self, node: Node, branches: list[Branch], references: dict[str, int]
    ) -> tuple[str | None, str]:
        """Return dbt's SQL for the model; or None, and what is known to have changed since."""
        renderings = [branch.rendering for branch in branches]
        macros = {macro for rendering in renderings for macro in rendering.macros}
        if stale := self._compiled.staleness(node, macros):
            return None, stale
        sql = self._compiled.text(node)
        if sql is None:
            return None, "its ephemeral parents changed"
        if any(_is_same(sql, branch.sql) for branch in branches):
            return sql, ""
        # A manifest records neither vars nor the columns that macros saw, so only the SQL can tell.
        is_faithful = not any(rendering.gaps for rendering in renderings)
        values = [value for rendering in renderings for value in rendering.variables.values()]
        has_inspected = any(rendering.inspected for rendering in renderings)
        theirs, ours = _words(sql), [_words(branch.sql or "") for branch in branches]
        # Stand-ins write other SQL than dbt does, so their words tell nothing.
        stand_ins = " ".join(macro.text for macro in macros if macro.origin == "stand-ins")
        telling = _words(f"{node.code} {values}") - _words(stand_ins)
        has_more = all(telling & own - theirs for own in ours)
        if is_faithful and (values or has_inspected):
            telling -= self._words_of_dbt
            if not stand_ins or has_more or all(telling & theirs - own for own in ours):
                return None, "its vars, or the columns that its macros list, changed"
            return None, ""
        if values and has_more:
            return None, "its vars changed"
        parents = {*self._compiled.parents(node), node.relation.id}
        if is_faithful and not parents.issuperset(references):
            return None, "its references changed"
        return sql, ""

    @cached_property
    def _words_of_dbt(self) -> set[str]:
        macros = self._project.artifacts.manifest.macros.values()
        return _words(" ".join(m.macro_sql for m in macros if m.package_name.startswith("dbt")))

    def _prefer_compiled(
        self, node: Node, sql: str, branches: list[Branch]
    ) -> tuple[list[Branch], list[Gap]]:
        """Put dbt's SQL in the place of the branch that it was compiled from."""
        compiled = replace(branches[0], sql=sql, lines=aligned_lines(sql, node))
        if len(branches) == 1:
            return [compiled], []
        if any(branch.rendering.gaps for branch in branches):
            reason = "dbt compiled one branch, and the other cannot be rendered without it"
            return [compiled], [Gap(1, causes.ONE_BRANCH, reason)]
        full, incremental = (len(_words(sql) ^ _words(branch.sql or "")) for branch in branches)
        return [compiled, branches[1]] if full <= incremental else [branches[0], compiled], []

    def _script(self, node: Node, branch: Branch, appends: bool) -> Script:
        sql, lines = branch.sql or "", branch.lines
        if node.kind == "snapshot":
            sql = with_history_columns(sql, node)
        if node.is_absent:
            lines = [node.line]
        dialect = self._project.target.dialect
        return Script(
            node.file, sql, dialect, node.relation.id, True, appends, lines, branch.is_open
        )

    def _record(
        self, node: Node, references: dict[str, int], gaps: list[Gap], facts: Facts
    ) -> None:
        id = node.relation.id

        def located(line: int) -> int:
            return node.line if node.is_absent else node.line + line - 1

        for upstream, line in references.items():
            if upstream != id:
                facts.add("depends_on", id, upstream, node.file, located(line))
        for gap in dict.fromkeys(gaps):
            facts.gap(node.file, located(gap.line), gap.cause, gap.reason, id)


def _beside_the_sql(node: Node, references: dict[str, int], branches: list[Branch]) -> list[Gap]:
    """A project's own materialization may read the parents that the model's SQL does not."""
    if node.materialized in _ADAPTERS_MATERIALIZATIONS or any(b.sql is None for b in branches):
        return []
    words = _words(_COMMENT.sub("", " ".join(branch.sql or "" for branch in branches)))
    unread = f"the materialization {node.materialized} is not read"
    return [
        Gap(line, causes.OWN_MATERIALIZATION, f"{unread}, and may use {id}")
        for id, line in references.items()
        if id != node.relation.id and not _words(id.rpartition(".")[2]) <= words
    ]


def _words(sql: str) -> set[str]:
    return set(_WORD.findall(sql.lower()))


def _is_same(sql: str, other: str | None) -> bool:
    return other is not None and (sql.strip() == other.strip() or sql.split() == other.split())
