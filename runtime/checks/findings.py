"""From the rows of a check's outputs to findings: their words, their place and their proof."""

import json
import os
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from ..datalog.adhoc import Answer, Proof, Table
from ..datalog.language.syntax import Row
from ..errors import KonstructError
from ..extraction import SETTINGS_FILE
from .declarations import LEVELS, Assertion
from .results import Finding, ProofStep

# Ids and numbers that change when lines move.
_UNSTEADY_TYPES = {"Statement", "Scope", "Input", "Expression", "Basis"}
# Facts that only say what exists. A finding is placed at what a query does, if it can be.
_EXISTENCE = {"relation", "column", "tag", "declared", "data_test", "writes", "statement"}


class Findings:
    def __init__(self, assertion: Assertion, answer: Answer, root: Path) -> None:
        self._assertion = assertion
        self._answer = answer
        self._root = root

    def of(self, table: Table) -> Iterator[Finding]:
        is_shipped = self._assertion.check.is_shipped
        level = self._assertion.level or table.tags.get("level", "error")
        if level not in LEVELS:
            raise KonstructError(f"{table.file}:{table.line}: `@level` is error or warning.")
        for row in table.rows:
            proof = table.proofs.get(row)
            steps = (self._telling if is_shipped else self._whole)(proof) if proof else []
            file, line = self._place(table, row, proof, steps)
            yield Finding(
                check=self._assertion.name,
                rule=table.name,
                level=level,
                message=_message(table, row, proof, self._assertion.check.header),
                file=file,
                line=line,
                row=dict(zip(table.columns, row, strict=True)),
                proof=steps,
                fingerprint=self._fingerprint(table, row),
            )

    def _whole(self, proof: Proof) -> list[ProofStep]:
        return [
            ProofStep(text=step.text, file=self._file(step), line=step.line, depth=depth)
            for depth, step in proof.steps()
        ]

    def _telling(self, proof: Proof) -> list[ProofStep]:
        """Of a shipped check's proof: its relations with a `@says`, and what queries do."""
        steps = []
        for _, step in proof.steps()[1:]:
            declaration = self._answer.relations.get(step.relation)
            if step.kind == "absent" or declaration is None or _is_bare(step.text, step.relation):
                continue
            if step.in_program and "says" in declaration.tags:
                values = dict(zip(declaration.columns, step.row, strict=True))
                file, line = str(values.get("file", "")), int(values.get("line") or 0)
            elif not step.in_program and step.file and step.relation not in ("relation", "column"):
                file, line = step.file, step.line or 0
            else:
                continue
            steps.append(ProofStep(text=step.text, file=file or None, line=line or None, depth=0))
        return list(dict.fromkeys(steps))

    def _place(
        self, table: Table, row: Row, proof: Proof | None, steps: list[ProofStep]
    ) -> tuple[str, int]:
        values = dict(zip(table.columns, row, strict=True))
        file, line = values.get("file"), values.get("line", 1)
        if file and isinstance(file, str) and isinstance(line, int):
            return file, max(line, 1)
        if self._assertion.check.is_shipped:
            places = [(step.file, step.line or 1) for step in steps if step.file]
            return places[-1] if places else (SETTINGS_FILE, self._assertion.line)
        facts = [step for _, step in proof.steps() if not step.in_program] if proof else []
        facts = [step for step in facts if step.file]
        doing = [step for step in facts if step.relation not in _EXISTENCE]
        if best := next(iter(doing[-1:] or facts or filter(None, [proof])), None):
            return self._file(best) or "", best.line or 1
        return relative(self._assertion.check.path, self._root), table.line or 1

    def _file(self, step: Proof) -> str | None:
        return relative(Path(step.file), self._root) if step.file and step.in_program else step.file

    def _fingerprint(self, table: Table, row: Row) -> str:
        declaration = self._answer.relations.get(table.name)
        types = [each.type for each in declaration.attributes] if declaration else table.kinds
        steady = [
            value
            for column, type, value in zip(table.columns, types, row, strict=True)
            if column != "line" and type not in _UNSTEADY_TYPES
        ]
        identity = json.dumps([self._assertion.name, table.name, steady])
        return sha256(identity.encode()).hexdigest()[:16]


def relative(path: Path, root: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


def _message(table: Table, row: Row, proof: Proof | None, header: dict[str, str]) -> str:
    text = proof.text if proof else f"{table.name}({', '.join(map(json.dumps, row))})"
    meaning = table.doc or header.get("row", "")
    return f"{text}: {meaning}" if meaning and _is_bare(text, table.name) else text


def _is_bare(text: str, relation: str) -> bool:
    """Whether `text` is a row as Datalog writes it, for want of words."""
    return text.startswith(f"{relation}(")
