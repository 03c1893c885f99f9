"""Binds a query of any form: WITH, set operations, and the SELECTs inside them."""

from collections.abc import Callable

from ..catalog import STAR, Chance
from ..causes import MISMATCHED_COLUMNS
from ..outline.model import Query, Select, SetOperation, Source, Star, Table, With
from ..templates import placeholder
from .bindings import Binding, listing
from .fields import fields_of, with_fields
from .frame import Cte, Ctes, Frame, Import
from .graph import Opening, Output, Recorder, Ref, Scope, Value
from .positions import align
from .select import bind_select


class Queries:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        # Lets a recursive CTE see itself, as soon as its first branch has given it columns.
        self._on_first_branch: Callable[[Scope], None] | None = None
        self._imports: list[tuple[Import, Query, str]] = []

    def result(self, query: Query) -> Scope:
        """Bind a statement's whole query.

        dbt's style begins and ends a model with plain stars. Passing over them halves its facts.
        """
        body, ctes = self._bind_ctes(query, None, {})
        whole = _whole_table(body)
        last = ctes.get(whole[1].name) if whole and not whole[1].stored else None
        if isinstance(last, Cte) and not last.columns and _is_plain(last.scope):
            scope = last.scope
        else:
            scope = self.bind(body, None, ctes)
        self._bind_unread_imports()
        return scope

    def _bind_unread_imports(self) -> None:
        for found, query, name in self._imports:
            if not found.is_read:
                self.bind(query, None, {}, name)

    def _import(self, query: Query, name: str) -> Import | None:
        whole, recorder = _whole_table(query), self.recorder
        if not (whole and whole[1].stored):
            return None
        relation = recorder.resolve(whole[1].name)
        if recorder.catalog.shape(relation, recorder.script.file).others:
            return None
        self._imports.append((Import(relation, whole[0].line), query, name))
        return self._imports[-1][0]

    def bind(self, query: Query, outer: Frame | None, ctes: Ctes, name: str = "") -> Scope:
        query, ctes = self._bind_ctes(query, outer, ctes)
        if isinstance(query, SetOperation):
            return self._set_operation(query, outer, ctes, name)
        return self._select(query, outer, ctes, name).scope

    def frame(self, query: Query) -> Frame:
        """Bind the FROM and WHERE of an UPDATE or MERGE, and return the names in sight."""
        select, ctes = self._bind_ctes(query, None, {})
        assert isinstance(select, Select)
        frame = self._select(select, None, ctes, "")
        self._bind_unread_imports()
        return frame

    def _select(self, select: Select, outer: Frame | None, ctes: Ctes, name: str) -> Frame:
        frame = Frame(Scope(self.recorder, "select", name, select.line), outer, ctes, self.bind)
        bind_select(frame, select)
        return frame

    def _bind_ctes(
        self, query: Query, outer: Frame | None, ctes: Ctes
    ) -> tuple[Select | SetOperation, Ctes]:
        while isinstance(query, With):
            ctes = dict(ctes)
            waiting = self._on_first_branch
            for cte in query.ctes:
                if not cte.columns and (imported := self._import(cte.query, cte.name)):
                    ctes[cte.name] = imported
                    continue

                def start(
                    scope: Scope, name: str = cte.name, columns: tuple[str, ...] = cte.columns
                ) -> None:
                    ctes[name] = Cte(scope, columns, unfinished=True)  # noqa: B023

                self._on_first_branch = start if cte.recursive else None
                ctes[cte.name] = Cte(self.bind(cte.query, outer, ctes, cte.name), cte.columns)
            self._on_first_branch = waiting
            query = query.body
        return query, ctes

    def _set_operation(
        self, operation: SetOperation, outer: Frame | None, ctes: Ctes, name: str
    ) -> Scope:
        on_first_branch, self._on_first_branch = self._on_first_branch, None
        kind = "recursive" if on_first_branch else operation.kind
        combined = _Combined(Scope(self.recorder, kind, name, operation.line), operation)
        for branch in operation.branches:
            combined.add(self.bind(branch, outer, ctes))
            if on_first_branch:
                on_first_branch(combined.scope)
                on_first_branch = None
        combined.finish()
        return combined.scope


def _whole_table(query: Query) -> tuple[Source, Table] | None:
    """Return the table or CTE of which `query` is a plain `SELECT *`."""
    if not (isinstance(query, Select) and len(query.sources) == len(query.items) == 1):
        return None
    source, star = query.sources[0], query.items[0]
    if not (isinstance(source.body, Table) and isinstance(star, Star)):
        return None
    plain = Source(source.body, source.line, source.alias, lateral=source.lateral)
    is_plain = query == Select(query.line, [plain], [Star(line=star.line)])
    return (source, source.body) if is_plain else None


def _is_plain(scope: Scope) -> bool:
    return scope.kind == "select" and not scope.openings


class _Combined:
    """The columns of a set operation, as its branches arrive."""

    def __init__(self, scope: Scope, operation: SetOperation) -> None:
        self.scope = scope
        self.operation = operation
        self.branches: list[Binding] = []

    def add(self, child: Scope) -> None:
        scope = self.scope
        branch = Binding(scope.nest(child, "branch", child.line), "")
        self.branches.append(branch)
        is_first = len(self.branches) == 1
        if self.operation.kind == "except" and not is_first:
            return  # It only removes rows.
        matches = {} if is_first else self._matches(branch)
        for at, refs in matches.items():
            value = scope.value(scope.outputs[at])
            for ref in refs:
                value.read(len(value.reads) + 1, self._like(value, ref))
        known = {output.name for output in scope.outputs}
        if is_first or self.operation.by_name == "full":
            scope.outputs += [
                Output(
                    name,
                    scope.passing(name, branch.ref(at), child.line),
                    placed=branch.is_placed(at),
                )
                for at, name in enumerate(branch.names)
                if name not in known
            ]
        elif self.operation.by_name == "inner":
            scope.outputs = [output for at, output in enumerate(scope.outputs) if at in matches]
        if is_first or scope.openings or self.operation.by_name == "full":
            self._open(branch, is_first)

    def _like(self, value: Value, ref: Ref) -> Ref:
        """A struct takes the names of its fields from the first branch."""
        child = ref.input.child if ref.input else None
        if not (child and self.scope.recorder.has_structs and isinstance(ref.target, Value)):
            return ref
        fields = fields_of(Ref(None, value))
        return Ref(
            ref.input,
            with_fields(child, Ref(None, ref.target), fields, child.line).target,
            ref.assumed,
        )

    def _open(self, branch: Binding, is_first: bool) -> None:
        opening = branch.opening(set(), self.scope.line)
        if opening is None and is_first:
            return

        def chance(name: str) -> Chance:
            if name in branch.index:
                return Chance.SLIM
            return opening.chance(name) if opening else Chance.NONE

        def guess(name: str) -> Ref:
            return branch.find(name) or Ref(None, name)

        self.scope.openings.append(Opening(chance, guess, opening.stars if opening else ()))

    def _matches(self, branch: Binding) -> dict[int, list[Ref]]:
        """Return the columns of `branch` that go into each output."""
        outputs = self.scope.outputs
        stars = [at for at, name in enumerate(branch.names) if name == STAR]
        if self.operation.by_name:
            named = {
                at: branch.find(o.name) for at, o in enumerate(outputs) if o.name != STAR or stars
            }
            return {at: [ref] for at, ref in named.items() if ref}
        placed = [branch.is_placed(at) for at in range(len(branch.names))]
        pairs = align([output.placed for output in outputs], placed)
        matches = {at: [branch.ref(other)] for at, other in pairs.items()}
        if len(pairs) == len(outputs) == len(placed):
            return matches
        self._warn(branch)
        names = {output.name for output in outputs} - {STAR}
        spare = [
            at for at, n in enumerate(branch.names) if at not in pairs.values() and n not in names
        ]
        for at, output in enumerate(outputs):
            if at in pairs:
                continue
            if output.name == STAR:
                refs = [branch.ref(other) for other in spare]
            elif output.name in branch.index or (not output.placed and branch.chance(output.name)):
                refs = [ref] if (ref := branch.find(output.name)) else []
            else:
                refs = [branch.ref(other) for other in stars]
            matches[at] = [ref.assuming() for ref in refs]
        return matches

    def _warn(self, branch: Binding) -> None:
        scope, child = self.scope, branch.input.child
        assert child
        if any(star.shape.others == Chance.ANY for star in (*scope.stars, *child.stars)):
            return  # The star has its own warning.
        if scope.is_open or child.is_open:
            reason = "are matched by position, but their columns are not all known"
        else:
            reason = f"have {len(scope.outputs)} and {len(child.outputs)} columns"
        keyword = self.operation.kind.upper()
        scope.recorder.gap(child.line, MISMATCHED_COLUMNS, f"the branches of a {keyword} {reason}")

    def finish(self) -> None:
        scope, operation = self.scope, self.operation
        values = [scope.value(output) for output in scope.outputs]
        keyword = operation.kind.upper() + " ALL" * (not operation.distinct)
        sql = ", ".join(value.name for value in values if value.name)
        if keyword == "UNION":
            listing(scope, keyword, [Ref(None, value) for value in values], sql, operation.line)
        elif operation.kind != "union":
            for branch in self.branches[1:]:
                self._compare(keyword, sql, self.branches[0], branch)
        if operation.distinct and not scope.is_open:
            scope.key(values, keyword, operation.line)

    def _compare(self, keyword: str, sql: str, left: Binding, right: Binding) -> None:
        refs = [side.ref(at) for side in (left, right) for at in range(len(side.names))]
        names = [placeholder(number) for number in range(1, len(refs) + 1)]
        width = len(left.names)
        template = f"SELECT ({', '.join(names[:width])}), ({', '.join(names[width:])})"
        clause = self.scope.clause(
            keyword, right.input.position, template, sql, self.operation.line
        )
        for operand, ref in enumerate(refs, 1):
            clause.read(operand, ref)
