"""Binds one SELECT."""

import re
from collections.abc import Hashable
from functools import partial

from msgspec import Struct

from ..catalog import STAR, Chance
from ..causes import MISMATCHED_COLUMNS
from ..outline.model import Entry, Expr, Item, Listing, Name, Predicate, Select, Star
from .bindings import listing
from .expressions import condition, pass_on, project, reference
from .fields import unnested_struct
from .frame import Frame
from .graph import Output, Ref, Value
from .joins import bind_from, note_cross_joins
from .stars import expand, struct_columns


class _Alias(Struct):
    """An entry of the select list, bound once, when it is first needed."""

    frame: Frame
    item: Item
    value: Value | None = None
    started: bool = False

    def __call__(self) -> Value | None:
        # Inside its own expression, the name is a column.
        if not self.started:
            self.started = True
            clause, self.frame.clause = self.frame.clause, "SELECT"
            self.value = project(self.frame, self.item.expr, self.item.name)
            self.frame.clause = clause
        return self.value


def bind_select(frame: Frame, select: Select) -> None:
    scope = frame.scope
    for kind, text in select.details:
        scope.recorder.add("detail", scope.id, kind, text)
    frame.named = {item.name: _Alias(frame, item) for item in select.named}
    optional = frozenset(alias for test in select.predicates for alias in test.optional)
    aliases = _aliases(frame, select.items)
    if "WHERE" in scope.recorder.rules.aliases_in and len(select.sources) > 1:
        # Such dialects also let an ON use an alias, where no column has its name.
        frame.aliases = {a.item.name: a for a in aliases.values() if _is_alias(a.item)}
    bind_from(frame, select.sources, optional)
    frame.aliases = {}
    _see_qualified_names(frame, select)
    scope.outputs = bind_items(frame, select.items, aliases)
    for group in select.listings:
        if group.keyword == "GROUP BY":
            frame.grouped = {name.parts[-1] for name in map(_name, group.terms) if name}
    for predicate in select.predicates:
        frame.clause = predicate.keyword if predicate.keyword in ("HAVING", "QUALIFY") else "WHERE"
        _first_rows(frame, predicate, condition(frame, predicate))
    note_cross_joins(frame)
    for found in select.listings:
        _bind_listing(frame, found)
    _note_row_counts(frame, select)


def _aliases(frame: Frame, items: list[Entry]) -> dict[int, _Alias]:
    return {id(item): _Alias(frame, item) for item in items if isinstance(item, Item)}


def bind_items(
    frame: Frame, items: list[Entry], aliases: dict[int, _Alias] | None = None
) -> list[Output]:
    frame.clause = "SELECT"
    aliases = aliases or _aliases(frame, items)
    if "SELECT" in frame.scope.recorder.rules.aliases_first_in:
        frame.aliases = {a.item.name: a for a in aliases.values() if _is_alias(a.item)}
    outputs: list[Output] = []
    for item in items:
        if isinstance(item, Name):
            value = pass_on(frame, item)
            outputs.append(Output(value.name, value))
            if len(item.parts) > 1:  # `t.x` lets later clauses say `x`.
                frame.aliases.setdefault(value.name, partial(_bound, value))
        elif isinstance(item, Star):
            expanded, openings = expand(frame, item, partial(project, frame))
            outputs += expanded
            frame.scope.openings += openings
        elif item.repeats:
            outputs += _repeated(frame, item)
        elif item.expr.multiplies and (
            struct := unnested_struct(frame.scope, aliases[id(item)](), item.expr.line)
        ):
            expanded, openings = struct_columns(frame.scope, struct, item.expr.line)
            outputs += expanded
            frame.scope.openings += openings
        else:
            alias = aliases[id(item)]
            outputs.append(Output(item.name, alias()))
            if _is_alias(item):
                frame.aliases.setdefault(item.name, alias)
    return outputs


def _bound(value: Value) -> Value:
    return value


def _name(term: Expr | int) -> Name | None:
    """Return the name that is all of `term`."""
    first = term.operands[0] if isinstance(term, Expr) and not term.template else None
    return first if isinstance(first, Name) else None


def _is_alias(item: Item) -> bool:
    """A plain `x` is no alias, but `t.x` lets later clauses say `x`."""
    name = _name(item.expr)
    return bool(item.name) and not item.repeats and not (name and name.parts == (item.name,))


def _repeated(frame: Frame, item: Item) -> list[Output]:
    star = item.expr.operands[item.repeats - 1]
    assert isinstance(star, Star)
    outputs = []
    for column in expand(frame, star, partial(project, frame))[0]:
        ref = column.source() if column.source else Ref(None, frame.scope.value(column))
        name = column.name
        if item.name and name != STAR:
            found = re.search(star.pattern or ".*", name, re.IGNORECASE)
            groups = (name, *(found.groups() if found else ()))
            name = re.sub(r"\\(\d)", lambda n: "".join(groups[int(n[1]) :][:1]), item.name)  # noqa: B023
        value = project(frame, item.expr, name, (item.repeats, ref))
        outputs.append(Output(name, value, placed=column.placed))
    return outputs


def _see_qualified_names(frame: Frame, select: Select) -> None:
    """Let `t.x` anywhere in the query settle whose a plain `x` is."""
    if sum(STAR in binding.index for binding in frame.bindings) < 2:
        return
    expressions = [
        *(item.expr for item in select.items if isinstance(item, Item)),
        *(predicate.expr for predicate in select.predicates),
        *(term for found in select.listings for term in found.terms if isinstance(term, Expr)),
    ]
    for name in (*select.items, *(operand for expr in expressions for operand in expr.operands)):
        if isinstance(name, Name) and len(name.parts) == 2:
            binding = frame.binding(name.parts[:1])
            shape = binding.input.shape if binding else None
            if shape and shape.others >= Chance.SOME and name.parts[1] not in shape.columns:
                shape.see(name.parts[1], certain=True)


def _bind_listing(frame: Frame, found: Listing) -> None:
    scope = frame.scope
    frame.clause = "GROUP BY" if found.keyword == "GROUP BY" else "ORDER BY"
    if found.all and not found.template:
        outputs = [scope.value(output) for output in scope.outputs]
        keys = outputs if found.keyword == "DISTINCT" else [v for v in outputs if _is_group_key(v)]
        if keys:
            sql = ", ".join(key.name for key in keys if key.name)
            listing(scope, found.keyword, [Ref(None, key) for key in keys], sql, found.line)
        if keys or any(value.expr and value.expr.aggregates for value in outputs):
            _key(frame, [Ref(None, key) for key in keys], found.keyword, found.line)
        return
    refs = [_term(frame, term, found.line) for term in found.terms]
    everything = [Ref(None, scope.value(output)) for output in scope.outputs] if found.all else []
    bound = scope.clause(found.keyword, 0, found.template, found.sql, found.line)
    for operand, ref in enumerate([*refs, *everything], 1):
        bound.read(operand, ref)
    if found.unique is not None:
        claim = "LIMIT 1" if found.keyword == "LIMIT" else found.keyword
        _key(frame, refs[: found.unique], claim, found.line)


def _is_group_key(value: Value) -> bool:
    pending, seen = [value], {value}
    while pending:
        current = pending.pop()
        if current.expr and (current.expr.aggregates or current.expr.windowed):
            return False
        for _, ref in current.reads:
            if ref.input is None and isinstance(target := ref.target, Value) and target not in seen:
                seen.add(target)
                pending.append(target)
    return bool(value.reads)


def _term(frame: Frame, term: Expr | int, line: int) -> Ref:
    scope = frame.scope
    if isinstance(term, int):
        before = scope.outputs[:term]
        if term > 0 and len(before) == term and all(output.placed for output in before):
            return Ref(None, scope.value(before[-1]))
        reason = f"output number {term} is not among the columns that are known"
        scope.recorder.gap(line, MISMATCHED_COLUMNS, reason)
        return Ref(None, str(term))
    if frame.clause == "ORDER BY" and (name := _name(term)) and len(name.parts) == 1:
        for output in scope.outputs:
            if output.name == name.parts[0]:
                return Ref(None, scope.value(output))
    return reference(frame, term)


def _meaning(ref: Ref, memo: dict[Value, Hashable]) -> Hashable:
    """Return something that is equal for two references to the same thing."""
    source, target = ref.input, ref.target
    if source or isinstance(target, str):
        return source, target
    if target not in memo:
        reads = tuple(_meaning(read, memo) for _, read in target.reads)
        # Hashed, so that aliases built on aliases do not grow without end.
        memo[target] = (target.template, hash(reads)) if target.template else reads[0]
    return memo[target]


def _key(frame: Frame, refs: list[Ref], claim: str, line: int) -> None:
    """Record that `refs` are unique together, if the query puts them all out."""
    scope = frame.scope
    if any(isinstance(ref.target, Value) and ref.target.name == STAR for ref in refs):
        return
    memo: dict[Value, Hashable] = {}
    wanted = [_meaning(ref, memo) for ref in refs]
    names = {r.target if isinstance(r.target, str) else r.target.name for r in refs}
    outputs: dict[Hashable, Value] = {}
    for output in scope.outputs:
        if output.value or output.name in names:
            value = scope.value(output)
            if not all(map(outputs.__contains__, wanted)):
                outputs.setdefault(_meaning(Ref(None, value), memo), value)
    if all(meaning in outputs for meaning in wanted):
        scope.key([outputs[meaning] for meaning in wanted], claim, line)


def _first_rows(frame: Frame, predicate: Predicate, bound: Value) -> None:
    partitions = list(predicate.first_rows)
    for operand, ref in bound.reads:
        is_own = ref.input is None and operand in predicate.at_most_one
        expr = ref.target.expr if is_own and isinstance(ref.target, Value) else None
        if expr and expr.partition is not None:
            partitions.append(expr.partition)
    for keys in partitions:
        _key(
            frame, [reference(frame, key) for key in keys], "ROW_NUMBER() = 1", predicate.expr.line
        )


def _note_row_counts(frame: Frame, select: Select) -> None:
    scope, add = frame.scope, frame.scope.recorder.add
    computed = [(o.value, o.value.expr) for o in scope.outputs if o.value and o.value.expr]
    frame.clause = "SELECT"
    aliases, frame.aliases = frame.aliases, {}
    for value, expr in computed:
        if expr.partition is not None:
            add("numbers_rows", value.id)
            frame.aliases = {n: a for n, a in aliases.items() if _is_before(a(), value)}
            keys = [*(reference(frame, key) for key in expr.partition), Ref(None, value)]
            _key(frame, keys, "ROW_NUMBER()", expr.line)
    row_makers = [Ref(None, value) for value, expr in computed if expr.multiplies]
    if row_makers:
        listing(scope, "UNNEST", row_makers, "", select.line)
    if row_makers or select.multiplies or any(found.multiplies for found in select.listings):
        add("multiplies", scope.id)
    is_grouped = any(found.keyword == "GROUP BY" for found in select.listings)
    aggregates = any(expr.aggregates for _, expr in computed)
    if not select.sources:
        scope.key([], "a query with no FROM", select.line)
    elif aggregates and not is_grouped and not any(map(_varies_by_row, scope.outputs)):
        scope.key([], "an aggregate with no GROUP BY", select.line)


def _is_before(alias: Value | None, value: Value) -> bool:
    return alias is not None and alias.id < value.id


def _varies_by_row(output: Output) -> bool:
    value = output.value
    if not (value and value.expr):
        return True
    return any(
        ref.input and ref.input.role != "subquery" and not value.expr.usages[operand - 1].aggregate
        for operand, ref in value.reads
    )
