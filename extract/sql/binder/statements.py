"""Binds a statement: what it writes, and to which columns."""

from dataclasses import replace

from ..catalog import STAR, Chance, Shape
from ..causes import MISMATCHED_COLUMNS, SAME_BUT_FOR_CASE, UNKNOWN_COLUMNS, UNSUPPORTED
from ..dialects import minds_case
from ..outline.model import Assignment, Definition, Statement
from ..script.families import family
from .bindings import guess, passes_surely
from .fields import declared_fields, fields_of, is_map, with_fields
from .frame import Frame
from .graph import Output, Recorder, Ref, Scope, StarReading, Value
from .positions import align
from .queries import Queries
from .select import bind_items
from .signatures import record_signatures


class Writer:
    def __init__(self, recorder: Recorder, statement: Statement, target: str) -> None:
        self.recorder = recorder
        self.statement = statement
        self.target = recorder.target = target
        self.shape = Shape()
        self.written: list[tuple[Value, str]] = []
        # The stars that pass columns straight on to the target.
        self.passing: list[StarReading] = []
        self.open_scope: Scope | None = None

    def bind(self) -> None:
        try:
            self._bind()
        except RecursionError:
            reason = "a column is passed through too many queries"
            self.recorder.gap(self.statement.line, UNSUPPORTED, reason)

    def _bind(self) -> None:
        recorder, statement, script = self.recorder, self.statement, self.recorder.script
        action = "insert" if script.appends else statement.action
        line = recorder.line(statement.line)
        recorder.add("statement", recorder.id, script.file, line, script.dialect, action)
        if statement.detail:
            recorder.add("detail", recorder.id, "rows", statement.detail)
        for problem in statement.problems:
            recorder.gap(problem.line, problem.cause, problem.reason)
        scope = self._bind_query()
        if not self.target:
            return
        recorder.add("writes", recorder.id, self.target)
        if action == "create":
            self._create(scope)
        elif action == "alter" and statement.definition:
            self._alter(statement.definition)
        elif not statement.assignments:
            self.shape = recorder.catalog.shape(self.target, script.file)
            if action == "insert":
                self._insert(scope)
        if statement.definition:
            self._record_constraints(statement.definition)
        if scope:
            recorder.add("result", recorder.id, scope.id, self.target)
            record_signatures(recorder, scope, self.written)

    def _bind_query(self) -> Scope | None:
        query, assignments = self.statement.query, self.statement.assignments
        if query is None:
            return None
        if not assignments:
            return Queries(self.recorder).result(query)
        frame = Queries(self.recorder).frame(query)
        self.shape = self.recorder.catalog.shape(self.target, self.recorder.script.file)
        for assignment in (self._own_part(frame, assignment) for assignment in assignments):
            seen = replace(frame, aliases={})
            if assignment.inserts:
                seen = replace(seen, bindings=frame.bindings[1:], merged={}, joins_using={})
            self._place(frame.scope, bind_items(seen, assignment.items), assignment)
        return frame.scope

    def _own_part(self, frame: Frame, assignment: Assignment) -> Assignment:
        """Leave out what MySQL's `UPDATE a, b SET x = ...` gives to a column of the other table."""
        if family(self.recorder.script.dialect) != "mysql" or self.statement.action != "update":
            return assignment
        kept = Assignment([], by_name=True)
        for name, item in zip(assignment.columns, assignment.items, strict=True):
            owners = [b.input.relation for b in frame.bindings if name in b.index]
            if self.shape.others or self.target in owners or not any(owners):
                kept.columns += (name,)
                kept.items.append(item)
            else:
                reason = f"{name} is set in {max(owners)}, but is not qualified with its table"
                self.recorder.gap(self.statement.line, UNSUPPORTED, reason, max(owners))
        return kept

    def _create(self, scope: Scope | None) -> None:
        recorder, definition = self.recorder, self.statement.definition or Definition()
        self.shape = shape = Shape(others=Chance.NONE)
        own = list(definition.columns.items())
        for name, before in reversed(definition.like):
            other = recorder.catalog.shape(recorder.resolve(name), recorder.script.file)
            own[before:before] = other.columns.items()
            shape.others = max(shape.others, other.others)
        if scope is None:
            shape.columns = dict(own)
            if not own:
                return  # As with an external table, only the name is known.
        else:
            self._fill(scope, dict(own))
        if recorder.script.is_open:
            shape.others = max(shape.others, Chance.SOME)
        recorder.catalog.replace(self.target, recorder.script.file, shape)

    def _fill(self, scope: Scope, defined: dict[str, str]) -> None:
        """Give a new relation the columns of its query."""
        shape, names, outputs = self.shape, self.statement.columns, scope.outputs
        if defined and self.recorder.script.dialect == "mysql" and self.statement.kind != "view":
            # MySQL matches by name, and puts the columns that the query lacks first.
            selected = {output.name for output in outputs}
            shape.columns, names = {n: t for n, t in defined.items() if n not in selected}, ()
        shape.columns |= dict.fromkeys(names, "")
        if names and scope.is_open:
            self._by_position(scope, outputs, names)
        else:
            for name, output in zip(names, outputs, strict=False):
                self._assign(scope, scope.value(output), name)
            self._by_own_names(scope, outputs[len(names) :], len(names))
        shape.columns = {n: defined.get(n, t) for n, t in shape.columns.items()}
        if scope.openings and not names:
            shape.others = Chance.SOME if scope.is_open else Chance.SLIM
            self._take_declared_columns(scope)
            if scope.is_open and shape.columns.keys() == {STAR}:
                shape.others = Chance.ANY

    def _take_declared_columns(self, scope: Scope) -> None:
        """Where a star hides the columns, those that YAML or a catalog lists are among them."""
        declared = self.recorder.catalog.declared.get(self.target)
        for name in declared.columns if declared and scope.is_open else ():
            if name not in self.shape.columns and passes_surely(scope, name):
                self.shape.see(name, certain=True)

    def _alter(self, definition: Definition) -> None:
        catalog, file = self.recorder.catalog, self.recorder.script.file
        old = catalog.shape(self.target, file)
        columns = {
            definition.renamed.get(name, name): kind
            for name, kind in (old.columns | definition.columns).items()
            if name not in definition.dropped
        }
        if columns.keys() != old.columns.keys():
            others = min(old.others, Chance.SOME) if columns else old.others
            catalog.replace(self.target, file, replace(old, columns=columns, others=others))

    def _insert(self, scope: Scope | None) -> None:
        statement = self.statement
        if scope is None:
            for name in statement.columns:
                self._has(name)
            return
        outputs = list(scope.outputs)
        columns = statement.columns
        if columns:
            columns += tuple(name for name in statement.dynamic_partitions if name not in columns)
        if columns or not statement.constants or self.shape.has_order:
            by_name = statement.by_name or self.recorder.script.appends
            self._place(scope, outputs, Assignment([], columns, by_name))
        for name, constant in statement.static_partitions.items():
            self._assign(scope, scope.projection(name, constant, statement.line), name)

    def _place(self, scope: Scope, outputs: list[Output], assignment: Assignment) -> None:
        """Write `outputs` to the columns of an existing relation."""
        statement, shape = self.statement, self.shape
        if assignment.columns:
            self._by_position(scope, outputs, assignment.columns)
        elif assignment.by_name and self.shape.has_order and not self.recorder.script.appends:
            named = {output.name: output for output in outputs}
            for name in list(shape.columns):
                if name in named:
                    self._assign(scope, scope.value(named[name]), name)
                elif scope.chance(name):
                    self._assign(scope, guess(scope, name), name)
        elif assignment.by_name:
            self._by_own_names(scope, outputs)
        elif self.shape.has_order:
            names = [name for name in shape.columns if name not in statement.static_partitions]
            self._by_position(scope, outputs, tuple(names), exact=False)
        else:
            last = statement.dynamic_partitions
            own = outputs[: len(outputs) - len(last)]
            is_new = not shape.columns
            self._by_own_names(scope, own, assumed=True)
            self._by_position(scope, outputs[len(own) :], last)
            if is_new and not scope.is_open:
                shape.others, shape.guessed = Chance.SLIM, True

    def _by_position(
        self, scope: Scope, outputs: list[Output], names: tuple[str, ...], exact: bool = True
    ) -> None:
        pairs = align([True] * len(names), [output.placed for output in outputs])
        for at, other in pairs.items():
            self._assign(scope, scope.value(outputs[other]), names[at])
        doubtful = {o.name: o for at, o in enumerate(outputs) if at not in pairs.values()}
        if STAR in doubtful:
            reason = "columns that are not all known are written by position"
            for name in (name for at, name in enumerate(names) if at not in pairs):
                self._assign(scope, scope.value(doubtful.get(name, doubtful[STAR])), name, True)
        elif doubtful or (exact and len(pairs) < len(names)):
            reason = f"{len(outputs)} values are written to {len(names)} columns"
        else:
            return
        self.recorder.gap(self.statement.line, MISMATCHED_COLUMNS, reason)

    def _by_own_names(
        self, scope: Scope, outputs: list[Output], before: int = 0, assumed: bool = False
    ) -> None:
        taken: set[str] = set()
        named = {output.name for output in outputs}
        for position, output in enumerate(outputs, before + 1):
            name = output.name
            if not name or (name in taken and name != STAR):
                name = f"{name or 'column'}_{position}"
                while name in named:
                    name += "_"
                self._warn_of_namesake(output, name)
            taken.add(name)
            self._assign(scope, scope.value(output), name, assumed)
        if not scope.openings:
            return

        def fill(name: str) -> None:
            if name not in taken and scope.chance(name):
                taken.add(name)
                self._assign(scope, guess(scope, name), name, assumed)

        self.passing += scope.stars
        self.open_scope = scope
        self.shape.stars.append(fill)
        for name in list(self.shape.seen):
            fill(name)

    def _warn_of_namesake(self, output: Output, name: str) -> None:
        """No table has one name twice, so the two differ by case."""
        statement, script = self.statement, self.recorder.script
        is_stored = statement.action == "create" and (script.is_model or statement.kind != "query")
        if output.name and is_stored and minds_case(script.dialect) and not script.is_bi:
            reason = f"two columns are called {output.name}; the second is listed as {name}"
            self.recorder.gap(statement.line, SAME_BUT_FOR_CASE, reason)

    def _has(self, name: str) -> None:
        shape = self.shape
        if name not in shape.seen:
            shape.columns.setdefault(name, "")
            if shape.others > Chance.SOME and name != STAR:
                shape.others = Chance.SOME

    def _assign(self, scope: Scope, value: Value, name: str, assumed: bool = False) -> None:
        column = f"{self.target}.{name}"
        self._has(name)
        if self.recorder.has_structs:
            value = self._fitted(scope, value, name)
        self.written.append((value, name))
        self.recorder.rows["assigns"].append((scope.id, value.id, column))
        if assumed:
            self.recorder.add("assumed_write", value.id, column)

    def _fitted(self, scope: Scope, value: Value, name: str) -> Value:
        """Return a value with the fields that its column has, and note those of a new column."""
        shape, dialect = self.shape, self.recorder.script.dialect
        wanted = shape.fields.get(name) or declared_fields(shape.columns.get(name, ""), dialect)
        ref = with_fields(scope, Ref(None, value), wanted, self.statement.line)
        if fields := fields_of(ref):
            shape.fields[name] = fields
        if is_map(ref):
            shape.maps.append(name)
        return ref.target if isinstance(ref.target, Value) else value

    def _record_constraints(self, definition: Definition) -> None:
        recorder, target = self.recorder, self.target
        place = recorder.script.file, recorder.line(self.statement.line)
        for claim, names in definition.keys:
            basis = recorder.new_basis()
            recorder.shared.add("declared_key", basis, target, len(names), claim, *place)
            for position, name in enumerate(names, 1):
                recorder.shared.add("declared_key_part", basis, position, f"{target}.{name}")
        for name, parent, other in definition.references:
            recorder.shared.add(
                "refers_to", f"{target}.{name}", f"{recorder.resolve(parent)}.{other}", *place
            )

    def pass_on_seen_columns(self) -> None:
        """Give the target the columns that other queries read from the relations of its stars."""
        scope = self.open_scope
        if scope is None:
            return
        for passed in self.recorder.scopes:
            passed.chances = {n: c for n, c in passed.chances.items() if c == Chance.SEEN}
        for star in self.passing:
            for name, certain in list(star.shape.seen.items()):
                is_new = name != STAR and name not in self.shape.columns
                if is_new and passes_surely(scope, name):
                    self.shape.see(name, certain)

    def warn_of_stars(self) -> None:
        for star in self.recorder.star_readings:
            if reason := star_warning(star, star in self.passing):
                self.recorder.gap(star.line, UNKNOWN_COLUMNS, reason)


def star_warning(star: StarReading, is_passing: bool) -> str:
    """Say what `star` may hide, once every statement has been bound."""
    shape = star.shape
    hides_columns = is_passing and (shape.others > Chance.SLIM or bool(shape.seen))
    if not (star.line and (shape.others == Chance.ANY or star.guessed or hides_columns)):
        return ""
    if shape.others == Chance.ANY:
        return f"* reads {star.relation}, whose columns are not known"
    unlisted = sorted(shape.seen.keys() - shape.columns.keys() - {STAR})
    example = f": {unlisted[0]} is read, but not listed" if unlisted else ""
    return f"* reads {star.relation}, whose columns are only partly known{example}"
