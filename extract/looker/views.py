"""A view is a relation whose columns are its fields."""

import re
from collections.abc import Iterator
from functools import cached_property, partial

from sqlglot import exp

from ..bi import sql
from ..bi.output import Field
from . import causes
from .context import Context, substituted
from .formulas import Formulas, is_calculated, place
from .model import Merged
from .syntax import Value
from .tables import Source, sources, views_around, with_tables

_PLAIN = re.compile(r"((SUM|AVG|MIN|MAX)\()?\$\{[\w.]+\}(\.[A-Za-z_]\w*)?(?(1)\))")
# Stands for the alias of the view's table until that is known.
_TABLE = "_looker_table"
_FIELD = "__field"


class ViewWriter:
    def __init__(self, context: Context, view: Merged) -> None:
        self._context = context
        self._view = view
        self._views = views_around(context, view)

    @cached_property
    def _sources(self) -> list[Source]:
        return sources(self._context, self._view)

    def fields(self) -> Iterator[Field]:
        context, view = self._context, self._view
        formulas = Formulas(
            context.dialect,
            self._render,
            partial(context.test, self._views),
            lambda name: "${TABLE}." + context.quoted(name),
        )
        for name, (block, frame) in context.fields(view).items():
            written = place(block)
            if view.missing and not is_calculated(block):
                continue  # It only adds a label or the like to a field that is defined elsewhere.
            for formula in formulas.of(block, frame):
                yield from self._field(name, formula, written)

    def _render(self, value: Value) -> list[str]:
        texts = self._context.render(value, self._views)
        return [found for text in texts for found in with_tables(self._context, self._view, text)]

    def _field(self, name: str, formula: str, written: Value) -> Iterator[Field]:
        context = self._context
        read: dict[Merged, dict[str, None]] = {}

        def replacement(alias: str, other: str, suffix: str = "") -> str:
            if other.upper() == "TABLE" and not alias:
                return _TABLE
            view = self._views(alias)
            if context.is_input(view, other):
                return f"LOOKER_PARAMETER('{other}')"
            other = context.present_name(view, other)
            read.setdefault(view, {})[other] = None
            return f"{self._alias(view)}.{context.quoted(other + suffix)}"

        text = substituted(formula, replacement)
        is_raw = False
        if not _PLAIN.fullmatch(formula):
            tree = sql.parsed(f"SELECT {text}\nAS x", context.dialect)
            if isinstance(tree, str):
                context.gap(written, causes.BAD_SQL, f"{name}: {tree}")
                return
            aliases = {_TABLE, *(f"{view.name.lower()}__fields" for view in read)}
            is_raw = any(c.parts[0].name.lower() not in aliases for c in tree.find_all(exp.Column))
        if is_raw:
            # Fields go by other names here, so that a bare name can only be the table's column.
            text = substituted(formula, partial(replacement, suffix=_FIELD))
        views = [self._input(view, list(names), is_raw) for view, names in read.items()]
        # `COUNT(*)` reads the table's rows, though it names no column.
        counts = formula.startswith("COUNT(") and not read
        if not (is_raw or counts or _TABLE in text):
            yield Field(name, text, ", ".join(sorted(views)), written.file, written.line)
            return
        for source in self._sources:
            inputs = ", ".join([source.text, *sorted(views)])
            yield Field(
                name, text.replace(_TABLE, source.alias), inputs, written.file, written.line
            )

    def _alias(self, view: Merged) -> str:
        return self._context.quoted(f"{view.name}__fields")

    def _input(self, view: Merged, names: list[str], is_renamed: bool) -> str:
        relation, quoted = self._context.relation(view), self._context.quoted
        if is_renamed:
            items = ", ".join(f"{quoted(name)} AS {quoted(name + _FIELD)}" for name in names)
            relation = f"(SELECT {items} FROM {relation})"
        return f"{relation} AS {self._alias(view)}"
