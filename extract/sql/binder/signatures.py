"""What a query says of each of its readings, free of aliases and of the order of writing.

Inputs start in classes by what they read. A class is split by the conditions that mention its
members, and then by the outputs that they feed, until each input stands alone. Conditions come
first so that adding a column seldom changes a signature.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from hashlib import blake2b
from typing import NamedTuple

from ..canonical import Form, form, members, operands, spelled
from ..causes import ALIKE_READINGS
from .graph import Input, Recorder, Ref, Scope, Value

# Past this many inputs that are said the same of, the rest are taken in the order written.
MAX_TIES = 16
_PLAIN_CONDITIONS = ("WHERE", "JOIN ON")

Ranks = dict[Input, int]


class Mention(NamedTuple):
    """A condition or an output, and the part that it plays."""

    part: str
    value: Value
    form: Form


def record_signatures(recorder: Recorder, root: Scope, written: list[tuple[Value, str]]) -> None:
    order: dict[Scope, frozenset[str]] = {}
    _relations(root, order)
    rereading = {
        scope
        for scope, reached in order.items()
        if sum(len(_reached(source, order)) for source in scope.inputs) > len(reached)
    }
    if not rereading:
        return
    signer = _Signer(recorder.script.dialect, list(order))
    for value, name in written:
        signer.parts[value].append(name)
    # What a scope's outputs are used for matters only where its conditions leave a tie.
    tied = {scope for scope in rereading if _first_tie(signer.ranks[scope])}
    for scope in reversed(order):
        ranks = signer.rank(scope) if tied else signer.ranks[scope]
        for source in scope.inputs if scope in rereading else ():
            recorder.add("signature", source.id, f"{ranks[source]:05}")
        if scope in signer.in_written_order:
            reason = f"more than {MAX_TIES} readings are alike, and numbered in the order written"
            recorder.gap(scope.line, ALIKE_READINGS, reason)
        tied.discard(scope)
        if tied:
            signer.hand_down(scope, ranks)


def _reached(source: Input, order: dict[Scope, frozenset[str]]) -> frozenset[str]:
    if source.child:
        return frozenset() if source.loops else _relations(source.child, order)
    return frozenset([source.relation])


def _relations(scope: Scope, order: dict[Scope, frozenset[str]]) -> frozenset[str]:
    """Return the relations under `scope`, and list each scope after those that it reads."""
    if scope not in order:
        order[scope] = frozenset().union(*[_reached(source, order) for source in scope.inputs])
    return order[scope]


def _digest(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=8).hexdigest()


def _ranked(keys: dict[Input, tuple[object, ...]]) -> Ranks:
    places = {key: place for place, key in enumerate(sorted(set(keys.values())))}
    return {source: places[key] for source, key in keys.items()}


class _Signer:
    def __init__(self, dialect: str, order: list[Scope]) -> None:
        self.dialect = dialect
        # The parts that each value plays in the queries that read it.
        self.parts: defaultdict[Value, list[str]] = defaultdict(list)
        self.contents: dict[Scope, str] = {}
        self.colours: dict[Input, str] = {}
        self.digests: dict[Value, str] = {}
        self.ranks: dict[Scope, Ranks] = {}
        self.in_written_order: set[Scope] = set()
        self.conditions: defaultdict[Scope, list[Mention]] = defaultdict(list)
        for scope in order:
            self._describe(scope)

    def _describe(self, scope: Scope) -> None:
        """Sum up what `scope` is, from what is inside it."""
        own = [mention for clause in scope.clauses for mention in self._conjuncts(clause)]
        # Subqueries have added what they say of this scope's inputs.
        self.conditions[scope] += own
        kinds = {source: self._kind(source) for source in scope.inputs}
        ranks = self.ranks[scope] = self._refine(_ranked(kinds), self.conditions[scope])
        self.colours |= {source: _digest(kinds[source], ranks[source]) for source in kinds}
        texts = sorted(self._spell(mention, self._colour) for mention in own)
        content = self.contents[scope] = _digest(scope.kind, sorted(kinds.values()), texts)
        outputs = [Mention("value", v, self._form(v)) for v in scope.values if _is_correlated(v)]
        for part, value, found in (*own, *outputs):
            for outer in {r.input.scope for _, r in value.reads if r.input} - {scope}:
                self.conditions[outer].append(Mention(f"~{content}{part}", value, found))

    def _kind(self, source: Input) -> tuple[object, ...]:
        scope = source.scope
        later = scope.inputs[source.position :] if source.role != "branch" else []
        role = source.role if source.role in ("semi", "anti", "subquery") else ""
        if source.role in ("left", "full") or any(i.role in ("right", "full") for i in later):
            role = role or "optional"
        elif scope.kind in ("except", "recursive") and source.position > 1:
            role = "later"
        return role, source.relation or self.contents.get(source.child or scope, "")

    def _form(self, value: Value) -> Form:
        if not value.template and len(value.reads) > 1:
            return "either", True, tuple(number for number, _ in value.reads)
        return form(value.template, self.dialect)

    def _conjuncts(self, clause: Value) -> list[Mention]:
        if clause.keyword == "CROSS JOIN":
            return []
        part = (
            "" if clause.keyword in _PLAIN_CONDITIONS else clause.keyword.replace("RIGHT", "LEFT")
        )
        return [Mention(part, clause, found) for found in members(self._form(clause), "and")]

    def _colour(self, source: Input) -> str:
        return self.colours.get(source, source.relation)

    def _digest(self, value: Value) -> str:
        if value not in self.digests:
            self.digests[value] = ""  # A recursive CTE reads itself.
            text = self._spell(Mention("", value, self._form(value)), self._colour)
            self.digests[value] = _digest(text)
        return self.digests[value]

    def _spell(self, mention: Mention, colour: Callable[[Input], str]) -> str:
        own: dict[Value, str] = {}

        def label(ref: Ref) -> str:
            source, target = ref.input, ref.target
            if isinstance(target, str):
                return f"{colour(source) if source else ''}.{target}"
            if source:
                return f"{colour(source)}.{self._digest(target)}"
            if target not in own:
                text = spell(target, self._form(target))
                own[target] = text if len(text) < 200 else text[:100] + _digest(text)
            return own[target]

        def spell(value: Value, found: Form) -> str:
            reads = defaultdict(list)
            for number, ref in value.reads:
                reads[number].append(ref)
            for number, source in value.subqueries:
                reads[number].append(Ref(source, ""))
            return spelled(found, lambda number: "|".join(map(label, reads[number])))

        return f"{mention.part} {spell(mention.value, mention.form)}"

    def _said(self, mention: Mention, subject: Input, ranks: Ranks) -> str:
        """Spell `mention` as it looks from `subject`."""
        if subject.role == "branch" and not mention.value.keyword:
            # Spelling every branch for each would be quadratic, and they are all alike.
            found = [ref.target for _, ref in mention.value.reads if ref.input is subject]
            return mention.part + "".join(self._digest(v) for v in found if isinstance(v, Value))

        def colour(source: Input) -> str:
            if source is subject:
                return "!"
            return f"?{ranks[source]:05}" if source in ranks else self._colour(source)

        return self._spell(mention, colour)

    def _refine(self, ranks: Ranks, mentions: list[Mention]) -> Ranks:
        if len(set(ranks.values())) == len(ranks):
            return ranks
        about = defaultdict(list)
        for mention in mentions:
            for source in _mentioned(mention.value, operands(mention.form)):
                about[source].append(mention)
        while True:
            sizes = Counter(ranks.values())
            keys: dict[Input, tuple[object, ...]] = {}
            for source, rank in ranks.items():
                said = about[source] if sizes[rank] > 1 else []
                # "~" sorts last, so an input that more is said of comes first.
                keys[source] = (rank, *sorted(self._said(m, source, ranks) for m in said), "~~")
            ranks = _ranked(keys)
            if len(set(ranks.values())) == len(sizes):
                return ranks

    def _outputs(self, scope: Scope) -> list[Mention]:
        return [
            Mention(_part(self.parts[value]), value, self._form(value))
            for value in scope.values
            if value in self.parts
        ]

    def rank(self, scope: Scope) -> Ranks:
        mentions = [*self.conditions[scope], *self._outputs(scope)]
        ranks = self._refine(self.ranks[scope], mentions)
        while tied := _first_tie(ranks):
            if len(tied) > MAX_TIES or tied[0].role == "branch":
                # Readings that nothing is said of, or only the same, can swap to no effect.
                if tied[0].role != "branch" and any(_ties_together(m, tied) for m in mentions):
                    self.in_written_order.add(scope)
                return _ranked({source: (rank, source.position) for source, rank in ranks.items()})
            # Setting each apart in turn, and keeping the least result, needs no permutations.
            trials = [
                self._refine(_ranked({i: (r, i is not chosen) for i, r in ranks.items()}), mentions)
                for chosen in tied
            ]
            ranks = min(trials, key=lambda trial: self._certificate(mentions, trial))
        return ranks

    def _certificate(self, mentions: list[Mention], ranks: Ranks) -> list[str]:
        def colour(source: Input) -> str:
            return str(ranks[source]) if source in ranks else self._colour(source)

        return sorted(self._spell(mention, colour) for mention in mentions)

    def hand_down(self, scope: Scope, ranks: Ranks) -> None:
        """Tell each value that `scope` reads what it is used for."""
        own = [m for m in self.conditions[scope] if m.value.scope is scope]
        for mention in (*own, *self._outputs(scope)):
            for source, target in _read_values(mention.value, operands(mention.form)):
                is_branch = source.role == "branch"
                role = "" if is_branch else self._role(mention, source, target, ranks)
                self.parts[target].append(f"{mention.part or '~'} {ranks.get(source)} {role}")

    def _role(self, mention: Mention, source: Input, target: Value, ranks: Ranks) -> str:
        """Spell `mention` with one value marked, to tell apart two that look alike."""
        digest, self.digests[target] = self._digest(target), "!"
        text = self._said(mention, source, ranks)
        self.digests[target] = digest
        return text[:60] + _digest(text)


def _part(parts: list[str]) -> str:
    return min(parts)[:120] + _digest(sorted(parts))


def _first_tie(ranks: Ranks) -> list[Input]:
    shared = [rank for rank, size in Counter(ranks.values()).items() if size > 1]
    return [source for source, rank in ranks.items() if rank == min(shared)] if shared else []


def _ties_together(mention: Mention, tied: list[Input]) -> bool:
    return len(_mentioned(mention.value, operands(mention.form)).intersection(tied)) > 1


def _is_correlated(value: Value) -> bool:
    return any(ref.input and ref.input.scope is not value.scope for _, ref in value.reads)


def _refs(value: Value, numbers: set[int]) -> list[Ref]:
    """Return what those operands read, looking through the scope's own aliases."""
    pending = [ref for number, ref in value.reads if number in numbers]
    pending += [Ref(source, "") for number, source in value.subqueries if number in numbers]
    found, seen = [], set()
    while pending:
        ref = pending.pop()
        if ref.input:
            found.append(ref)
        elif isinstance(ref.target, Value) and ref.target not in seen:
            seen.add(ref.target)
            pending += [read for _, read in ref.target.reads]
    return found


def _mentioned(value: Value, numbers: set[int]) -> set[Input]:
    return {ref.input for ref in _refs(value, numbers) if ref.input}


def _read_values(value: Value, numbers: set[int]) -> set[tuple[Input, Value]]:
    refs = _refs(value, numbers)
    return {(ref.input, ref.target) for ref in refs if ref.input and isinstance(ref.target, Value)}
