"""Perturbs inputs, and compares what moves with what the lineage claims."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Event

from .bench import REORDERINGS, Bench, CannotRun, Change, NotDeterministic, TooSlow, Way
from .claims import STAR, Claims
from .reassignment import has_ties, reassigned, regrouped
from .screening import MIN_BATCH, Screen, batches

# Every column is perturbed in these ways; the others are tried only to confirm an edge.
BASIC_WAYS = (Way.NULL, Way.SHIFT, Way.SHUFFLE)
RERUNS = 6


@dataclass
class Evidence:
    """What has been seen of one model, over all its statements and all sets of rows."""

    claims: Claims
    has_rows: bool = False
    moved: set[tuple[str, str]] = field(default_factory=set)
    movers: set[str] = field(default_factory=set)
    unexplained: dict[tuple[str, str], Way] = field(default_factory=dict)
    not_deterministic: set[str] = field(default_factory=set)
    # Outputs that differ between two runs on the same rows.
    erratic: set[str] = field(default_factory=set)
    keys: dict[int, bool] = field(default_factory=dict)

    def open_targets(self, source: str) -> set[str]:
        targets = self.claims.targets.get(source, set()) - self.erratic
        return {target for target in targets if (source, target) not in self.moved}

    def is_open(self, source: str) -> bool:
        """Say whether an edge from `source` has yet to be confirmed."""
        is_idle = source in self.claims.deciding and source not in self.movers
        return is_idle or bool(self.open_targets(source))


class Experiment:
    """One statement's query, on a bench whose rows may be replaced between runs."""

    def __init__(
        self,
        bench: Bench,
        targets: list[str],
        stars: set[str],
        keys: dict[int, list[int]],
        evidence: Evidence,
        stop: Event,
    ) -> None:
        self._bench, self._stop = bench, stop
        # The column that each output is written to, and the outputs that a star stands for.
        self._targets = targets
        self._starred = stars
        # The outputs that make up each key.
        self._keys = keys
        self._evidence = evidence
        self._claims = evidence.claims
        self._sources = {
            f"{relation}.{name}": (relation, name)
            for relation, names in bench.inputs.items()
            for name in names
        }
        self._probed: set[str] = set()
        self._was_empty = False
        self._baselines: dict[tuple[Change, ...], Sequence[object]] = {}

    def open_edges(self) -> list[tuple[str, str]]:
        """Return each unconfirmed source, with a target or "", that this query could confirm."""
        evidence, written = self._evidence, set(self._targets)
        return [
            (source, target)
            for source in filter(evidence.is_open, self._sources)
            for target in sorted(evidence.open_targets(source)) or [""]
            if target in written or not target
        ]

    def run(self, partners: int | None) -> bool:
        """Test the claims on the bench's present rows. Return whether the query gives any.

        Unless `partners` is None, edges that are left are tried in pairs with other columns.
        """
        self._baselines = {}
        baseline = self._baseline(())
        if not baseline[0] and self._was_empty:
            return False
        self._was_empty |= not baseline[0]
        for _ in range(RERUNS if self._bench.is_volatile else 1):
            self._evidence.erratic |= self._differing(baseline, self._bench.measure())
        self._evidence.not_deterministic |= self._evidence.erratic
        if self._evidence.erratic.issuperset(self._targets):
            raise NotDeterministic("it is not deterministic: every column differs from run to run")
        has_rows = bool(baseline[0])
        self._evidence.has_rows |= has_rows
        for number, outputs in self._keys.items() if has_rows else ():
            holds = self._evidence.keys.get(number, True)
            self._evidence.keys[number] = holds and not self._bench.repeats(outputs)
        claimed = [s for s in self._sources if any(map(self._is_claimed, self._names(s)))]
        for way in Way if has_rows else (Way.NULL,):
            self._probe(claimed, way)
        self._probed.update(claimed if has_rows else ())
        unclaimed = [source for source in self._sources if source not in claimed]
        for way in BASIC_WAYS:
            self._search(unclaimed, way)
        for source, others in self._pairs(partners) if has_rows and partners is not None else ():
            context = tuple(Change(*self._sources[other], Way.NULL) for other in others)
            for way in (Way.NULL, Way.SHIFT):
                if self._evidence.is_open(source):
                    self._try(source, way, context)
        return has_rows

    def _names(self, source: str) -> tuple[str, str]:
        """A star's edges are claims about every column of its relation."""
        return source, f"{self._sources[source][0]}.{STAR}"

    def _is_claimed(self, name: str) -> bool:
        return name in self._claims.targets or name in self._claims.deciding

    def _decides_rows(self, source: str) -> bool:
        return not self._claims.deciding.isdisjoint(self._names(source))

    def _is_due(self, source: str, way: Way) -> bool:
        # Whatever a column that decides rows moves is explained.
        is_cleared = source in self._probed or source in self._claims.deciding
        return self._evidence.is_open(source) or (way in BASIC_WAYS and not is_cleared)

    def _probe(self, sources: list[str], way: Way) -> None:
        due = [source for source in sources if self._is_due(source, way)]
        settled: set[str] = set()
        for batch in batches((s for s in due if not self._decides_rows(s)), self._claims.targets):
            if len(batch) >= MIN_BATCH:
                settled |= self._screen(batch, way)
        for source in due:
            if source not in settled:
                self._try(source, way, ())

    def _screen(self, sources: list[str], way: Way) -> set[str]:
        """Perturb `sources` several at a time. Return those that need no run of their own."""
        screen, may_hide = Screen(sources), self._bench.has_windows and way is Way.SHUFFLE
        runs_of: dict[str, set[int]] = defaultdict(set)
        regroupings = set()
        for at, run in enumerate(screen.runs):
            changes = [Change(*self._sources[source], way) for source in run]
            if (moved := self._moved(changes, ())) is None:
                return set()
            for target in moved:
                runs_of[target].add(at)
            if may_hide and self._regroups(changes, moved | self._claimed_targets(run)):
                regroupings.add(at)
        doubtful = set(screen.suspects(regroupings))
        for target, runs in runs_of.items():
            mover = screen.mover(runs)
            if mover is None or self._account(mover, {target}):
                doubtful.update(screen.suspects(runs))
        doubtful.update(filter(self._evidence.is_open, sources) if may_hide else ())
        return set(sources) - doubtful

    def _claimed_targets(self, sources: list[str]) -> set[str]:
        names = (name for source in sources for name in self._names(source))
        return {target for name in names for target in self._claims.targets.get(name, ())}

    def _regroups(self, changes: list[Change], left_out: set[str]) -> bool:
        """Say whether the rows that the other outputs make up are changed."""
        left_out = left_out | self._evidence.erratic
        steady = [at for at, target in enumerate(self._targets) if target not in left_out]
        return bool(steady) and regrouped(self._bench, changes, [steady])[0]

    def _search(self, sources: list[str], way: Way) -> None:
        """Columns with no claim should move nothing, so they are tried together until one does."""
        if len(sources) == 1:
            self._try(sources[0], way, ())
        elif sources and self._moves_any([Change(*self._sources[s], way) for s in sources]):
            self._search(sources[: len(sources) // 2], way)
            self._search(sources[len(sources) // 2 :], way)

    def _moves_any(self, changes: list[Change]) -> bool:
        if self._moved(changes, ()) != set():
            return True
        may_hide = self._bench.has_windows and changes[0].way is Way.SHUFFLE
        return may_hide and self._regroups(changes, set())

    def _pairs(self, most: int) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Yield columns to make NULL, so that a source is not hidden behind them.

        First come all the other sources of its target, and then `most` of them singly.
        """
        tried = set()
        for source, target in self.open_edges():
            claims = self._claims
            fellows = [s for s in self._sources if target in claims.targets.get(s, ())]
            fellows = fellows if target else [s for s in self._sources if s in claims.deciding]
            fellows = [fellow for fellow in fellows if fellow != source]
            harmless = tuple(fellow for fellow in fellows if fellow not in claims.deciding)
            fellows.sort(key=claims.deciding.__contains__)
            for partners in (harmless, *((fellow,) for fellow in fellows[:most])):
                if partners and (source, partners) not in tried:
                    tried.add((source, partners))
                    yield source, partners

    def _try(self, source: str, way: Way, context: tuple[Change, ...]) -> None:
        change = Change(*self._sources[source], way)
        evidence, moved = self._evidence, self._moved([change], context)
        if moved is not None and self._bench.has_windows and way is Way.SHUFFLE:
            moved |= self._reassigned(change, moved)
        if suspects := self._account(source, moved or set()):
            evidence.not_deterministic |= self._unsteady(change, context) & suspects
            for target in suspects - evidence.not_deterministic:
                evidence.unexplained[source, target] = way

    def _account(self, source: str, moved: set[str]) -> set[str]:
        """Confirm the edges that predict these movements, and return the others that are new."""
        evidence, names = self._evidence, self._names(source)
        suspects = set()
        for target in moved:
            evidence.movers.update(names)
            seen = {(name, target) for name in names}
            if target in self._starred:
                seen |= {(name, f"{target.rpartition('.')[0]}.{STAR}") for name in names}
            predicted = {edge for edge in seen if edge[1] in self._claims.targets.get(edge[0], ())}
            evidence.moved |= predicted
            is_known = (source, target) in evidence.unexplained
            if not (predicted or is_known or self._decides_rows(source)):
                suspects.add(target)
        return suspects - evidence.not_deterministic

    def _reassigned(self, change: Change, moved: set[str]) -> set[str]:
        source, evidence = f"{change.relation}.{change.column}", self._evidence
        claimed = self._claimed_targets([source])
        left_out = moved | evidence.not_deterministic
        still = {at: target for at, target in enumerate(self._targets) if target not in left_out}
        unclaimed = [at for at in still if still[at] not in claimed]
        hoped = [at for at in still if still[at] in evidence.open_targets(source)]
        found = []
        with suppress(CannotRun):
            found += reassigned(self._bench, change, unclaimed, hoped)
            if not self._decides_rows(source):
                copies = [at for at in unclaimed if still[at] in self._claims.copies]
                others = [at for at in unclaimed if at not in copies]
                for at in reassigned(self._bench, change, copies, others):
                    found += [] if has_ties(self._bench, change, [*copies, at]) else [at]
        return {still[at] for at in found}

    def _unsteady(self, change: Change, context: tuple[Change, ...]) -> set[str]:
        """Return the outputs that move when rows are merely stored in another order."""
        unsteady = set()
        # A sort on the changed column can hide that, until NULLs make all its rows tie.
        for changes in {(), (change,), (change._replace(way=Way.NULL),)}:
            with suppress(CannotRun):
                first = self._bench.measure([*context, *changes])
                for order in range(1, REORDERINGS + 1):
                    other = self._bench.measure([*context, *changes], order)
                    unsteady |= self._differing(first, other)
        return unsteady

    def _moved(self, changes: list[Change], context: tuple[Change, ...]) -> set[str] | None:
        """Return the outputs that `changes` move, or None if the query fails on them."""
        if self._stop.is_set():
            raise CancelledError
        try:
            before, after = self._baseline(context), self._bench.measure([*context, *changes])
        except TooSlow:
            raise
        except CannotRun:
            return None
        return self._differing(before, after) - self._evidence.erratic

    def _baseline(self, context: tuple[Change, ...]) -> Sequence[object]:
        if context not in self._baselines:
            self._baselines[context] = self._bench.measure(context)
        return self._baselines[context]

    def _differing(self, one: Sequence[object], other: Sequence[object]) -> set[str]:
        compared = zip(self._targets, one[1:], other[1:], strict=True)
        return {target for target, before, after in compared if before != after}
