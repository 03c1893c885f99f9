"""Run one assertion."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path

from ..datalog.adhoc import Answer, Limits, run, run_shipped
from ..datalog.language.syntax import Declaration, Row
from ..errors import KonstructError
from ..extraction import SETTINGS_FILE
from ..store import Store
from . import catalog
from .declarations import Assertion
from .findings import Findings, relative
from .results import Doubt, Finding
from .selection import Selector

Inputs = dict[str, list[Row]]

# The outputs of a shipped check that are not findings.
_DOUBT, _MISTAKE = "doubt", "mistake"
_WANTS = {"Column": "column", "Relation": "relation", "Node": "any"}
_ABOUT_GAPS = {"gap", "warning", "coverage"}


@dataclass
class Outcome:
    findings: list[Finding] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Evaluator:
    def __init__(
        self, open_store: Callable[[], Store], root: Path, engine: str, limits: Limits
    ) -> None:
        self._open_store = open_store
        self._root = root
        self._engine = engine
        self._limits = limits
        self._gaps = catalog.support("gaps")

    def outcome(self, assertion: Assertion) -> Outcome:
        outcome = (self._shipped if assertion.check.is_shipped else self._own)(assertion)
        for text in assertion.ignore:
            ids = self._selected(assertion, "ignore", [text], "any")
            outcome.findings = [f for f in outcome.findings if not self._concerns(f, text, ids)]
        return outcome

    @cached_property
    def _store(self) -> Store:
        return self._open_store()

    @cached_property
    def _selector(self) -> Selector:
        return Selector(self._store)

    def _shipped(self, assertion: Assertion) -> Outcome:
        check, store = assertion.check, self._store
        inputs = {each.name: self._rows(assertion, key, each) for key, each in check.keys.items()}
        for name in check.header.get("facts", "").split():
            try:
                inputs |= import_module(f"{__package__}.facts.{name}").facts(store, inputs)
            except KonstructError as error:
                raise assertion.error(error) from None
        outputs = [name for name in check.program.output_names if name not in (_DOUBT, _MISTAKE)]
        answer = run_shipped(check.program, store, self._engine, inputs, self._limits, outputs)
        if _MISTAKE in answer.tables and (mistakes := answer.tables[_MISTAKE].rows):
            raise assertion.error(mistakes[0][0])
        return Outcome(self._findings(assertion, answer, outputs), _doubts(assertion, answer))

    def _own(self, assertion: Assertion) -> Outcome:
        path = assertion.check.path
        answer = run(
            path,
            lambda: self._store,
            self._engine,
            fact_folder=path.parent,
            proofs=None,
            limits=self._limits,
            assertion=True,
        )
        if not answer.tables:
            raise KonstructError(f"{path} has no `.output`, so it could never fail.")
        outcome = Outcome(self._findings(assertion, answer, answer.tables))
        for each in answer.unmatched:
            if each.relation == "tag":
                file, line = relative(Path(each.place.file), self._root), each.place.line
                doubt = Doubt(check=assertion.name, message=each.sentence, file=file, line=line)
                outcome.doubts.append(doubt)
        if not answer.reads <= _ABOUT_GAPS and self._store.rows("FROM gap LIMIT 1"):
            inputs = _anchor_rows(answer)
            gaps = run_shipped(self._gaps.program, self._store, self._engine, inputs, self._limits)
            outcome.doubts += _doubts(assertion, gaps)
        said = {str(each) for each in answer.unmatched if each.relation == "tag"}
        outcome.notes = [note for note in answer.notes if note not in said]
        return outcome

    def _findings(
        self, assertion: Assertion, answer: Answer, outputs: Iterable[str]
    ) -> list[Finding]:
        findings = Findings(assertion, answer, self._root)
        return [finding for name in outputs for finding in findings.of(answer.tables[name])]

    def _rows(self, assertion: Assertion, key: str, declaration: Declaration) -> list[Row]:
        given = assertion.values.get(key)
        texts = declaration.tags.get("default", "").split() if given is None else given
        if not declaration.attributes:
            return [() for _ in texts]
        want = _WANTS.get(declaration.attributes[0].type)
        if want is None:
            return [(text.lower() if "folded" in declaration.tags else text,) for text in texts]
        if given is None:
            ids = {id for text in texts for id in self._selector.matches(text, want)}
        else:
            ids = self._selected(assertion, key, given, want)
        if "single" in declaration.tags and len(ids) > 1:
            raise assertion.error(f"'{texts[0]}' fits {len(ids)} names, and one is needed.", key)
        return [(id,) for id in sorted(ids)]

    def _selected(self, assertion: Assertion, key: str, texts: list[str], want: str) -> set[str]:
        try:
            return {id for text in texts for id in self._selector.select(text, want)}
        except KonstructError as error:
            raise assertion.error(error, key) from None

    def _concerns(self, finding: Finding, text: str, ids: set[str]) -> bool:
        if text.startswith("path:"):
            return self._selector.matches_file(text, finding.file)
        names = [value for value in finding.row.values() if isinstance(value, str)]
        return any(name in ids or self._store.names.split(name)[0] in ids for name in names)


def _doubts(assertion: Assertion, answer: Answer) -> list[Doubt]:
    rows = answer.tables[_DOUBT].rows if _DOUBT in answer.tables else []
    return [
        Doubt(
            check=assertion.name,
            message=str(reason),
            file=str(file) or SETTINGS_FILE,
            line=max(int(line), 1) if file else assertion.line,
        )
        for file, line, reason in rows
    ]


def _anchor_rows(answer: Answer) -> Inputs:
    rows: Inputs = {"starts_at": [], "ends_at": [], "values_only": []}
    for number, (sources, targets, values_only) in enumerate(answer.anchors):
        for name, ids in (("starts_at", sources), ("ends_at", targets)):
            rows[name] += [(str(number), id) for id in ([""] if ids is None else ids)]
        rows["values_only"] += [(str(number),)] * values_only
    return rows
