"""dbt's semantic models and metrics, in their own sections or inside a model's entry."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from sqlglot import exp

from ..dbt.documents import Entry, as_bool, as_dict, as_list, line_of, named
from ..dbt.jinja.relations import unquoted
from ..dbt.jinja.templates import Templates
from ..dbt.packages import Package
from ..dbt.project import Node, Project
from ..dbt.references import literal_references
from ..dbt.values import Values
from .glossary import STATUSES, Glossary, Term, Written, parsed, term_id

_AGGREGATES = {
    "count_distinct": "COUNT(DISTINCT {})",
    "sum_boolean": "SUM(CASE WHEN {} THEN 1 ELSE 0 END)",
    "average": "AVG({})",
}
_REFERENCE = re.compile(r"""\{\{\s*\w+\(\s*['"](\w+)['"].*?\}\}""", re.DOTALL)
_KEY_SUFFIX = re.compile(r"(?<=.)_(id|key|sk|pk|uuid)$")
# Where each type of metric names what it is calculated from.
_INPUT_KEYS = (
    *("numerator", "denominator", "metrics", "input_metrics", "input_metric", "measure"),
    *("base_metric", "conversion_metric", "base_measure", "conversion_measure"),
)
_Entry = dict[str, Any]


@dataclass
class _Place:
    package: Package
    file: str
    # The relation of the semantic model; "" for a metric that stands alone.
    relation: str = ""


@dataclass
class _Model:
    place: _Place
    entry: _Entry
    entities: list[_Entry]
    dimensions: list[_Entry]
    measures: list[_Entry] = field(default_factory=list)

    @property
    def subject(self) -> str:
        primary = (each["name"] for each in self.entities if _role(each) == "primary")
        return str(next(primary, self.entry.get("primary_entity") or self.entry.get("name")))


class SemanticLayer:
    def __init__(self, project: Project, glossary: Glossary) -> None:
        self._project = project
        self._glossary = glossary
        self._values = Values(Templates(), project, glossary.facts)
        self._models: list[_Model] = []
        self._metrics: list[tuple[_Place, _Entry]] = []
        for package, file, document in project.semantic_files:
            for entry in filter(_is_enabled, named(document.get("semantic_models"))):
                self._add_section(_Place(package, file), entry)
            self._metrics += [(_Place(package, file), m) for m in named(document.get("metrics"))]
        for node in project.nodes:
            if node.properties.get("semantic_model") and node.is_latest:
                self._add_model(node)
        self._measures = {
            str(entry["name"]): self._aggregate(model.place, entry)
            for model in self._models
            for entry in model.measures
        }
        # The columns behind each name that a metric's filter may use.
        self._fields = {
            f"{prefix}{entry['name']}": self._reads(model.place, entry)[0]
            for model in self._models
            for entry in (*model.dimensions, *model.entities)
            for prefix in (
                "",
                *(f"{each['name']}__" for each in model.entities),
                f"{model.subject}__",
            )
        }

    def terms(self) -> Iterator[Term]:
        """dbt lets a metric, a measure, an entity and a dimension share a name. The first wins."""
        metrics = [self._metric(*each) for each in self._metrics if _is_enabled(each[1])]
        taken = {term.id for term in metrics}
        measures = [term for term in self._measures.values() if term.id not in taken]
        taken |= {term.id for term in measures}
        entities = [self._entity(model, each) for model in self._models for each in model.entities]
        for term in entities:
            term.name += " (entity)" * (term.id in taken)
        taken |= {term.id for term in entities}
        # An entity's own model has the best description of it.
        yield from (*metrics, *measures, *sorted(entities, key=lambda term: not term.columns))
        uses = Counter(each["name"] for model in self._models for each in model.dimensions)
        for model in self._models:
            for entry in model.dimensions:
                term = self._dimension(model.place, entry)
                if uses[entry["name"]] > 1 or term.id in taken:
                    term.synonyms.append(term.name)
                    term.name = f"{_KEY_SUFFIX.sub('', model.subject)}__{term.name}"
                yield term

    def _add_section(self, place: _Place, entry: _Entry) -> None:
        caller = Node("semantic_model", "", place.package, place.file, [])
        written = str(entry.get("model"))
        if relations := list(literal_references(written, caller, self._project)):
            parts = (named(entry.get(key)) for key in ("entities", "dimensions", "measures"))
            self._models.append(_Model(replace(place, relation=relations[0]), entry, *parts))
        elif not set(re.findall(r"\w+", written)) & self._project.disabled:
            reason = f"the semantic model {entry['name']} reads {written}, which was not found"
            self._glossary.warn(place.file, line_of(entry), reason)

    def _add_model(self, node: Node) -> None:
        entry, own = node.properties, as_dict(node.properties["semantic_model"])
        if not _is_enabled(own):
            return
        place = _Place(node.package, node.properties_file, node.relation.id)
        derived = as_dict(entry.get("derived_semantics"))
        entities, dimensions = (
            [*_on_columns(entry, key), *named(derived.get(section))]
            for key, section in (("entity", "entities"), ("dimension", "dimensions"))
        )
        self._models.append(_Model(place, entry | own, entities, dimensions))
        self._metrics += [(place, metric) for metric in named(entry.get("metrics"))]

    def _term(self, place: _Place, entry: _Entry, kind: str) -> Term:
        meta = as_dict(entry.get("meta")) | as_dict(as_dict(entry.get("config")).get("meta"))
        status = str(meta.get("status", "")).lower()
        term = Term(str(entry["name"]), kind, place.file, line_of(entry))
        term.status = status if status in STATUSES else ""
        term.synonyms = _texts(entry.get("label")) + _texts(meta.get("synonyms"))
        term.sensitivity = [label.lower() for label in _texts(meta.get("sensitivity"))]
        details = {key: meta.get(key) for key in ("owner", "approved_on", "grain")}
        details["definition"] = self._described(place, entry)
        term.details = {k: text for k, v in details.items() if (text := ", ".join(_texts(v)))}
        return term

    def _described(self, place: _Place, entry: _Entry) -> str:
        text = self._values.of(entry.get("description"), place.package, place.file, line_of(entry))
        return str(text or "").strip()

    def _reads(self, place: _Place, entry: _Entry) -> tuple[list[Written], bool]:
        """Return the columns of an entry's expression, and whether it is just one of them."""
        tree = parsed(_expression(entry), (self._project.target.dialect,)) or exp.Null()
        names = {node.parts[0].name.lower() for node in tree.find_all(exp.Column) if not node.table}
        names |= {node.name.lower() for node in tree.find_all(exp.Column) if node.table}
        columns = [f"{place.relation}.{name}" for name in sorted(names - {"*", ""})]
        written = [Written(column, place.file, line_of(entry)) for column in columns]
        return written, isinstance(tree, exp.Column)

    def _entity(self, model: _Model, entry: _Entry) -> Term:
        term = self._term(model.place, entry, "entity")
        term.name = _KEY_SUFFIX.sub("", term.name)
        columns, is_plain = self._reads(model.place, entry)
        if not is_plain:
            term.inputs = columns
            return term
        term.keys = [(column, _role(entry)) for column in columns]
        term.columns = columns if _role(entry) != "foreign" else []
        if _role(entry) == "primary" and (text := self._described(model.place, model.entry)):
            term.details.setdefault("definition", text)
        return term

    def _dimension(self, place: _Place, entry: _Entry) -> Term:
        term = self._term(place, entry, "term")
        columns, is_plain = self._reads(place, entry)
        if is_plain:
            term.columns = columns
        else:
            term.inputs, term.details["formula"] = columns, _expression(entry)
        return term

    def _aggregate(self, place: _Place, entry: _Entry) -> Term:
        term, function = self._term(place, entry, "measure"), str(entry.get("agg", "")).lower()
        argument = _expression(entry)
        if function == "percentile":
            given = as_dict(entry.get("agg_params")) | entry
            argument += f", {given.get('percentile')}"
        template = _AGGREGATES.get(function) or function.upper() + "({})"
        term.details["formula"] = template.replace("{}", argument)
        if last := as_dict(entry.get("non_additive_dimension")):
            choice = last.get("window_choice") or last.get("window_agg") or "min"
            term.details["formula"] += f" at the {choice} {last.get('name')}"
        columns, is_plain = self._reads(place, entry)
        # A column that is only added up holds the measure, at the grain of its rows.
        (term.columns if is_plain and function == "sum" else term.inputs).extend(columns)
        return term

    def _metric(self, place: _Place, entry: _Entry) -> Term:
        kind = str(entry.get("type") or "simple").lower()
        given = entry | as_dict(entry.get("type_params"))
        given |= as_dict(given.get("conversion_type_params"))
        given |= as_dict(given.get("cumulative_type_params"))
        if place.relation and "agg" in entry:
            term = self._aggregate(place, entry)
            formula = term.details["formula"]
        else:
            term = self._term(place, entry, "measure")
            inputs = [
                self._input(term, key, each if isinstance(each, dict) else {"name": each})
                for key in _INPUT_KEYS
                for each in as_list(given.get(key))
            ]
            formula = _formula(kind, given, inputs)
        if formula := formula + self._where(term, entry):
            term.details["formula"] = formula
        if kind != "simple" or " where " in formula:
            term.columns, term.inputs = [], term.inputs + term.columns
        return term

    def _input(self, term: Term, key: str, entry: _Entry) -> tuple[str, str]:
        """Note that `term` is calculated from `entry`, and return its alias and its formula."""
        text = name = str(entry.get("name"))
        if key.endswith("measure") and (measure := self._measures.get(name)):
            term.columns += measure.columns
            term.inputs += measure.inputs
            text = measure.details["formula"]
            if "definition" in measure.details:
                term.details.setdefault("definition", measure.details["definition"])
        else:
            term.uses.append(term_id(name))
        text += self._where(term, entry)
        text += f" {entry['offset_window']} earlier" if entry.get("offset_window") else ""
        if entry.get("offset_to_grain"):
            text += f" at the start of the {entry['offset_to_grain']}"
        return str(entry.get("alias") or name), text

    def _where(self, term: Term, entry: _Entry) -> str:
        filters = _texts(entry.get("filter"))
        for name in (name for text in filters for name in _REFERENCE.findall(text)):
            term.inputs += self._fields.get("__".join(name.split("__")[-2:]), ())
        shown = [" ".join(_REFERENCE.sub(r"\1", text).split()) for text in filters]
        joined = " AND ".join(f"({text})" if len(shown) > 1 else text for text in shown)
        return f" where {joined}" if shown else ""


def _formula(kind: str, given: _Entry, inputs: list[tuple[str, str]]) -> str:
    texts = {
        alias: f"({text})" if re.search(r"\w \w+ \w", text) else text for alias, text in inputs
    }
    if kind == "derived":
        written = " ".join(str(given.get("expr", "")).split())
        return re.sub(r"\w+", lambda word: texts.get(word[0], word[0]), written)
    parts = [f"({text})" if len(inputs) > 1 and " " in text else text for _, text in inputs]
    if kind == "ratio":
        return " / ".join(parts)
    if kind == "conversion":
        within = f" within {given['window']}" if given.get("window") else ""
        what = str(given.get("calculation") or "conversion_rate").replace("_", " ")
        return f"{what} from {' to '.join(parts)} per {given.get('entity')}{within}"
    if kind == "cumulative":
        span = f"the {given['grain_to_date']} to date" if given.get("grain_to_date") else "all time"
        return f"{''.join(parts)} accumulated over {given.get('window') or span}"
    return "".join(parts)


def _on_columns(entry: _Entry, key: str) -> Iterator[_Entry]:
    for column in named(entry.get("columns")):
        if given := column.get(key):
            name = unquoted(column["name"])
            own = given if isinstance(given, dict) else {"type": given}
            found = Entry({"name": name, "description": column.get("description")} | own)
            found["expr"], found.line = name, line_of(column)
            yield found


def _expression(entry: _Entry) -> str:
    written = entry["name"] if entry.get("expr") is None else entry["expr"]
    return " ".join(re.sub(r"--.*", "", str(written)).split())


def _role(entry: _Entry) -> str:
    return str(entry.get("type", "")).lower()


def _is_enabled(entry: _Entry) -> bool:
    return as_bool((entry | as_dict(entry.get("config"))).get("enabled", True))


def _texts(value: Any) -> list[str]:
    return [text for each in as_list(value) if (text := str(each).strip())]
