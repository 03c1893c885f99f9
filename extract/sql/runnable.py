"""The query of each statement that fills a relation, for `verify` to run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.tokenizer_core import TokenType

from ..facts import Facts
from ..inputs import DeferredModel, Inputs, Lookup, Script
from .analysis import Analysis
from .script import Parsed, parse_model, parse_script
from .script.families import grammar


@dataclass(frozen=True)
class Runnable:
    """A statement's query, or else why it has none that can be run."""

    query: exp.Expr | None
    refusal: str = ""
    # The last part of the name that it writes, when the statement gives one.
    target: str = ""
    # The columns that it writes, when the statement lists them.
    columns: tuple[str, ...] = ()
    by_name: bool = True


class Runnables:
    """Parses a script again only when one of its statements is asked for."""

    def __init__(self, inputs: Inputs) -> None:
        scripts = list(inputs.scripts)

        def render(model: DeferredModel, tables: Lookup, facts: Facts) -> Sequence[Script]:
            rendered = model.render(tables, facts)
            scripts.extend(rendered)
            return rendered

        if inputs.deferred:
            inputs.deferred = [replace(m, render=partial(render, m)) for m in inputs.deferred]
            Analysis(inputs, lambda *_: None).run()
        self._models = {(s.target, s.appends): s for s in scripts if s.is_model}
        self._scripts = defaultdict(list)
        for script in scripts:
            if not script.is_model:
                self._scripts[script.file or "sql"].append(script)
        self._parsed: dict[str, list[tuple[int, Runnable]]] = {}

    def find(self, relation: str, file: str, line: int, action: str, earlier: int) -> Runnable:
        """`earlier` statements that start on the same line also fill `relation`."""
        model = self._models.get((relation, action == "insert"))
        if model and model.file == file:
            return _of_model(model)
        file = file or "sql"
        if file not in self._parsed:
            self._parsed[file] = [found for s in self._scripts[file] for found in _of_script(s)]
        here = [found for at, found in self._parsed[file] if at == line]
        name = relation.rpartition(".")[2].lstrip("#@")
        named = [found for found in here if found.target == name]
        fitting = named or [found for found in here if not found.target]
        if earlier < len(fitting):
            return fitting[earlier]
        return Runnable(None, "its statement is not a single reading query")


def _of_model(script: Script) -> Runnable:
    found = parse_model(script.sql, script.dialect)
    if not isinstance(found, Parsed) or _has_several_statements(script):
        return Runnable(None, "the model is not a single reading query")
    return Runnable(found.tree)


def _has_several_statements(script: Script) -> bool:
    try:
        tokens = grammar(script.dialect).tokenize(script.sql)
    except SqlglotError:
        return False
    ends = [token.token_type == TokenType.SEMICOLON for token in tokens]
    return any(ended and not following for ended, following in pairwise(ends))


def _of_script(script: Script) -> Iterator[tuple[int, Runnable]]:
    for found in parse_script(script.sql, script.dialect):
        if isinstance(found, Parsed) and not found.sets and (runnable := _of_statement(found)):
            yield script.line(found.line), runnable


def _of_statement(found: Parsed) -> Runnable | None:
    tree = found.tree
    if isinstance(tree, exp.Query | exp.Values | exp.Pivot):
        into = tree.find(exp.Into)
        target = into.pop().this.name.lower() if into and into.this else ""
        return Runnable(tree, "", target, found.returned_columns)
    if not isinstance(tree, exp.Create | exp.Insert | exp.Cache) or not tree.expression:
        return None
    query = tree.expression.unnest()
    if (ctes := tree.args.get("with_")) and isinstance(query, exp.Query):
        own = query.args.get("with_")
        ctes.set("expressions", [*ctes.expressions, *(own.expressions if own else ())])
        query.set("with_", ctes)
    written = tree.this
    listed = written.expressions if isinstance(written, exp.Schema) else []
    names = [e.name.lower() for e in listed if isinstance(e, exp.Identifier | exp.ColumnDef)]
    table = written.this if isinstance(written, exp.Schema) else written
    if table.args.get("partition") or tree.args.get("partition"):
        return Runnable(None, "it writes to a partition", table.name.lower())
    by_name = not isinstance(tree, exp.Insert) or bool(tree.args.get("by_name"))
    return Runnable(query, "", table.name.lower().lstrip("#@"), tuple(names), by_name)
