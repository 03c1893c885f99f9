"""Choose the shortest derivation of each row from what tracing recorded, and put it in words."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..engines.printer import value_text
from ..language.checker import HIDDEN
from ..language.strata import stratify
from ..language.syntax import Atom, Declaration, Place, Program, Row, Value, Wildcard, atoms
from .answers import Proof
from .files import Given
from .seeding import COPY, QUIET_TAG
from .tracing import Recorder, Tracer

MAX_MEMBERS = 5


class _Claim(NamedTuple):
    relation: str
    row: tuple[Value | None, ...]
    negated: bool = False


class _Derivation(NamedTuple):
    place: Place
    premises: tuple[_Claim, ...]


# How a value is shown, given its relation and position.
Show = Callable[[str, int, Value], str]


class Prover:
    def __init__(
        self,
        program: Program,
        tracer: Tracer,
        recorded: Mapping[str, Sequence[Row]],
        given: Mapping[str, Sequence[Given]],
        show: Show,
    ) -> None:
        self._relations = program.relations
        self._tracer = tracer
        self._show = show
        self._strata = {
            name: i for i, each in enumerate(stratify(program)) for name in each.relations
        }
        # The file and line of each row that the user supplied.
        self._supplied: dict[_Claim, tuple[str | None, int | None]] = {
            _Claim(name, each.row): (each.file, each.line)
            for name, rows in given.items()
            for each in reversed(rows)
        }
        for (name, row), place in tracer.written.items():
            self._supplied[_Claim(name, row)] = place.file, place.line
        self._located = {
            _Claim(name, row[: len(program.relations[name].attributes)]): _Claim(locator, row)
            for name, locator in tracer.locators.items()
            for row in reversed(recorded[locator])
        }
        self._left_out: dict[_Claim, int] = {}
        self._best = self._shortest(list(self._derivations(recorded)))
        self._proofs: dict[_Claim, Proof] = {}

    def prove(self, relation: str, row: Row) -> Proof:
        return self._proof(_Claim(relation, row))

    def _derivations(
        self, recorded: Mapping[str, Sequence[Row]]
    ) -> Iterator[tuple[_Claim, _Derivation]]:
        for recorder in self._tracer.recorders:
            instances = (_instance(recorder, row) for row in recorded[recorder.relation])
            if recorder.head.relation not in self._tracer.aggregates:
                yield from instances
                continue
            members: defaultdict[_Claim, list[_Derivation]] = defaultdict(list)
            for claim, derivation in instances:
                members[claim].append(derivation)
            for claim, found in members.items():
                self._left_out[claim] = max(0, len(found) - MAX_MEMBERS)
                premises = tuple(each for member in found[:MAX_MEMBERS] for each in member.premises)
                yield claim, _Derivation(recorder.head.place, premises)

    def _is_given(self, claim: _Claim) -> bool:
        folds_nothing = claim.relation in self._tracer.aggregates and claim not in self._left_out
        return (
            claim.negated
            or folds_nothing
            or claim.relation in self._tracer.leaves
            or claim in self._supplied
        )

    def _shortest(self, derivations: list[tuple[_Claim, _Derivation]]) -> dict[_Claim, _Derivation]:
        """Breadth first from the facts, so that no row ends up supporting itself."""
        waiting: defaultdict[_Claim, list[int]] = defaultdict(list)
        missing = []
        for index, (_, derivation) in enumerate(derivations):
            unproved = {each for each in derivation.premises if not self._is_given(each)}
            missing.append(len(unproved))
            for premise in unproved:
                waiting[premise].append(index)
        best: dict[_Claim, _Derivation] = {}
        ready = deque(index for index, count in enumerate(missing) if not count)
        while ready:
            claim, derivation = derivations[ready.popleft()]
            if claim in best or self._is_given(claim):
                continue
            best[claim] = derivation
            for index in waiting.pop(claim, ()):
                missing[index] -= 1
                if not missing[index]:
                    ready.append(index)
        return best

    def _support(self, claim: _Claim) -> list[_Claim]:
        """The premises worth showing. Inner workings, and steps of the recursion that `claim` is
        part of, give way to their own premises, which leaves a flat chain."""
        shown, seen, pending = [], set(), list(reversed(self._best[claim].premises))
        while pending:
            premise = pending.pop()
            if premise in seen:
                continue
            seen.add(premise)
            declaration = self._relations.get(premise.relation)
            if declaration:
                is_inner = declaration.in_library and "public" not in declaration.tags
                is_step = self._strata[premise.relation] == self._strata.get(claim.relation)
            else:
                is_inner, is_step = premise.relation not in self._tracer.aggregates, False
            if premise in self._best and (is_inner or is_step):
                pending += reversed(self._best[premise].premises)
            elif not (declaration and QUIET_TAG in declaration.tags):
                shown.append(premise)
        return shown

    def _proof(self, goal: _Claim) -> Proof:
        pending = [goal]
        while pending:
            claim = pending.pop()
            if claim in self._proofs:
                continue
            support = self._support(claim) if claim in self._best else []
            if unproved := [each for each in support if each not in self._proofs]:
                pending += [claim, *unproved]
            else:
                self._proofs[claim] = self._step(claim, tuple(self._proofs[c] for c in support))
        return self._proofs[goal]

    def _step(self, claim: _Claim, because: tuple[Proof, ...]) -> Proof:
        if aggregate := self._tracer.aggregates.get(claim.relation):
            over = " and ".join(dict.fromkeys(_plain(a.relation) for a in atoms(aggregate.body)))
            text = f"the {aggregate.function}{f' over {over}' if over else ''} is {claim.row[0]}"
            if left_out := self._left_out.get(claim):
                text += f", from these and {left_out} more"
            return Proof("aggregate", aggregate.function, claim.row[:1], text, because=because)
        declaration, name = self._relations[claim.relation], _plain(claim.relation)
        if claim.negated:
            return Proof("absent", name, claim.row, f"there is no {self._as_atom(claim)}")
        # The row that says where a fact is written also words it.
        telling = self._located.get(claim, claim)
        wording = self._tracer.additions.relations[telling.relation]
        text = self._in_words(telling, wording)
        if claim in self._supplied:
            return Proof("fact", name, claim.row, text, *self._supplied[claim], in_program=True)
        if claim in self._best and not declaration.in_library:
            place = self._best[claim].place
            return Proof("rule", name, claim.row, text, place.file, place.line, because, True)
        values = dict(zip(wording.columns, telling.row, strict=True))
        file = str(values.get("file") or "") or None
        line = int(values.get("line") or 0) or None if file else None
        return Proof("rule" if because else "fact", name, claim.row, text, file, line, because)

    def _as_atom(self, claim: _Claim) -> str:
        def argument(index: int, value: Value | None) -> str:
            if isinstance(value, str):
                return value_text(self._show(claim.relation, index, value))
            return "_" if value is None else str(value)

        arguments = (argument(index, value) for index, value in enumerate(claim.row))
        return f"{_plain(claim.relation)}({', '.join(arguments)})"

    def _in_words(self, claim: _Claim, declaration: Declaration) -> str:
        """The relation's `@says`, or a doc comment's first sentence that names its attributes."""
        sentence = declaration.tags.get("says") or re.split(r"\.(?: |$)", declaration.doc)[0]
        mentioned = set(re.findall(r"`(\w+)`", sentence))
        if "says" not in declaration.tags and not (
            mentioned and mentioned >= set(declaration.columns) - {"file", "line"}
        ):
            return self._as_atom(claim)
        values = {
            column: " ".join(self._show(claim.relation, index, value).split())
            for index, (column, value) in enumerate(
                zip(declaration.columns, claim.row, strict=True)
            )
            if value is not None
        }
        return re.sub(r"`(\w+)`", lambda name: values.get(name[1], name[0]), sentence)


def _plain(relation: str) -> str:
    return relation.removeprefix(HIDDEN).partition(COPY)[0]


def _instance(recorder: Recorder, row: Row) -> tuple[_Claim, _Derivation]:
    values = (row[slot] for slot in recorder.slots)

    def claim(atom: Atom) -> _Claim:
        arguments = (
            None if isinstance(term, Wildcard) else next(values) for term in atom.arguments
        )
        return _Claim(atom.relation, tuple(arguments), atom.negated)

    head = claim(recorder.head)
    return head, _Derivation(recorder.head.place, tuple(map(claim, recorder.premises)))
