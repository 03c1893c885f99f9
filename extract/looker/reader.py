"""Reads every LookML file of a repository, model by model."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, partial
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from ..bi.output import Field, Output, hand_over, job
from ..bi.sql import Text
from ..files.workspace import Workspace
from ..inputs import BI_PROPERTY, Inputs, Table
from ..settings import Settings
from ..sql.script import guess_dialect
from . import causes, dashboards, derived
from .context import Context
from .dashboards import Dashboard
from .explores import Explore
from .model import Merged, Model
from .project import Files
from .syntax import BadLookML, Block, parse
from .tables import derived_id, imported_id
from .views import ViewWriter


def read_files(files: list[str], workspace: Workspace, settings: Settings, inputs: Inputs) -> None:
    texts = {f: text for f in files if (text := workspace.read(f, inputs.facts)) is not None}
    default = settings.dialect
    if default is None and inputs.scripts:
        # Looker most likely reads the warehouse that the rest of the repository fills.
        default = Counter(script.dialect for script in inputs.scripts).most_common(1)[0][0] or None
    make = partial(_read, texts, default, settings.dialects)
    hand_over([job("looker", texts, make, default, settings.dialects)], texts, inputs)


def _read(texts: dict[str, str], default: str | None, dialects: dict[str, str]) -> Output:
    output, documents = Output(), {}
    for file, text in texts.items():
        try:
            if file.lower().endswith(".lkml"):
                documents[file] = parse(text, file)
        except BadLookML as error:
            output.gap(file, error.line, causes.SYNTAX, str(error))
    if default is None:
        default = guess_dialect(map(_sql_of, documents.values()))
    patterns = [(GitIgnoreSpec.from_lines([p]), dialect) for p, dialect in dialects.items()]

    @cache
    def dialect_of(file: str) -> str:
        return next((d for spec, d in reversed(patterns) if spec.match_file(file)), default)

    _Reader(Files(documents), texts, output, dialect_of).run()
    return output


def _sql_of(document: Block) -> str:
    values = ((key, v.text) for block in document.walk() for key, v in block.values.items())
    sql = "\n".join(f"select 1 from {text}" for key, text in values if key.startswith("sql"))
    return re.sub(r"[$@]\{[^}]*\}", "x", re.sub(r"(?s)\{%.*?%\}|\{\{.*?\}\}", " ", sql))


class _Reader:
    """An object that two models see differently is written in both ways."""

    def __init__(
        self, files: Files, texts: dict[str, str], output: Output, dialect_of: Callable[[str], str]
    ) -> None:
        self._files = files
        self._texts = texts
        self._output = output
        self._dialect_of = dialect_of
        dotted = {
            word for text in texts.values() for word in re.findall(r"\w+(?:\.\w+)?", text.lower())
        }
        self._words = dotted | {word.partition(".")[2] for word in dotted}
        self._done: set[tuple[Block, ...]] = set()
        self._queries: defaultdict[str, set[str]] = defaultdict(set)
        self._fields: defaultdict[str, list[Field]] = defaultdict(list)
        self._dialects: dict[str, str] = {}
        self._columns: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._open: set[str] = set()

    def run(self) -> None:
        files = self._files
        models = {
            f: files.closure([f]) for f in files.documents if f.lower().endswith(".model.lkml")
        }
        included = {file for closure in models.values() for file in closure}
        loose = [file for file in files.documents if file not in included]
        contexts = {file: self._context(closure) for file, closure in models.items()}
        rest = self._context(files.closure(loose))
        for context in contexts.values():
            self._model(context, included)
        self._model(rest, set(loose))
        texts = {f: text for f, text in self._texts.items() if f.lower().endswith(".lookml")}
        for dashboard in dashboards.read(texts, self._output):
            self._dashboard(dashboard, contexts, rest)
        for context in (*contexts.values(), rest):
            self._stand_ins(context)
        for id, columns in self._columns.items():
            self._output.tables.append(Table(id, columns, complete=id not in self._open))
            self._output.fields(id, self._fields[id], self._dialects[id])

    def _context(self, closure: list[str]) -> Context:
        return Context(Model(self._files, closure), self._output, self._dialect_of, self._words)

    def _model(self, context: Context, own: set[str]) -> None:
        for kind in ("view", "explore"):
            for merged in context.model.objects(kind):
                if any(part.file in own for part in merged.parts):
                    self._object(context, merged)

    def _stand_ins(self, context: Context) -> None:
        """Write what was read, though no model has it or nothing here defines it."""
        written: set[Merged] = set()
        while waiting := [merged for merged in context.used if merged not in written]:
            for merged in waiting:
                written.add(merged)
                self._object(context, merged)

    def _object(self, context: Context, merged: Merged) -> None:
        block, key = merged.block, merged.parts
        if block.kind == "explore":
            views = (context.model.view_of(member) for member in (block, *block.all("join")))
            key += tuple(part for view in views for part in view.parts)
        if key in self._done:
            return
        self._done.add(key)
        context.begin(merged.id, block.file)
        self._output.declare(merged.id, f"Looker {block.kind}", block.file, block.line)
        self._describe(merged.id, block)
        for name in merged.missing:
            context.gap(name, causes.UNDEFINED, f"the {block.kind} {name.text} is not defined here")
        if block.kind == "view":
            self._view(context, merged)
        else:
            self._query(context, Explore(context, merged).query(), block.file, is_aligned=True)

    def _describe(self, id: str, block: Block) -> None:
        if text := block.text("description"):
            self._output.add("description", id, text)
        for tag in block.texts("tags"):
            self._output.add("tag", id, tag)

    def _query(self, context: Context, text: Text, file: str, is_aligned: bool = False) -> None:
        earlier = self._queries[context.id]
        if (sql := " ".join(str(text).split())) not in earlier:
            self._output.query(context.id, text, file, context.dialect, bool(earlier), is_aligned)
            earlier.add(sql)

    def _view(self, context: Context, view: Merged) -> None:
        output, id = self._output, view.id
        self._dialects[id] = context.dialect
        self._columns[id] |= dict.fromkeys(context.fields(view), "")
        self._fields[id] += ViewWriter(context, view).fields()
        for name, (block, frame) in context.fields(view).items():
            self._describe(f"{id}.{name}", block)
            if block.text("primary_key") == "yes" and not frame:
                output.key(id, name, "primary_key", block.file, block.line)
        if view.missing:
            self._open.add(id)
            output.add("property", imported_id(view), BI_PROPERTY, "table of an imported view")
        if table := view.block.first("derived_table"):
            context.begin(derived_id(view), view.block.file)
            output.declare(context.id, "Looker derived table", table.file, table.line)
            for text, file in derived.queries(context, view, table):
                self._query(context, text, file)

    def _dashboard(self, dashboard: Dashboard, models: dict[str, Context], rest: Context) -> None:
        file = dashboard.file
        id = self._files.id(file, "dashboard", dashboard.name)
        self._output.declare(id, "Looker dashboard", file, dashboard.line, "exposure")
        if dashboard.title:
            self._output.add("description", id, dashboard.title)
        own = [f for f in models if self._files.project(f) is self._files.project(file)]
        used: dict[tuple[str, str], Field] = {}
        for query in dashboard.queries:
            having = [f for f in own if models[f].model.includes("explore", query.explore.text)]
            named = [f for f in having if PurePosixPath(f).name == f"{query.model}.model.lkml"]
            context = models[(named or having)[0]] if having else rest
            context.begin(id, file)
            for field in dashboards.fields(context, query):
                used.setdefault((field.name, field.source), field)
        self._dialects[id] = self._dialect_of(file)
        self._columns[id] |= {name: "" for name, _ in used}
        self._fields[id] += used.values()
