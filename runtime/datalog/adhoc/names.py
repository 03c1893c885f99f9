"""Resolve the constants that stand for columns and relations, as the command line would.

Two things are worked out for each attribute of the program's own relations. What it `holds` flows
forwards, from the library through rule heads. What is `expected` of it flows backwards, from every
join with a name. A constant that is stored resolves where a name is expected; one that is looked
for resolves where names are held.
"""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from ...errors import KonstructError
from ..errors import DatalogError
from ..language.checker import HIDDEN
from ..language.syntax import (
    SYMBOL,
    Atom,
    Constant,
    Constraint,
    Program,
    Rule,
    Term,
    Variable,
    atoms,
    map_terms,
    walk,
)
from ..language.types import Types
from .answers import Store, Want
from .files import Given
from .seeding import COPY

_NAME_TYPES = ("Column", "Relation", "Test", "Task")

Position = tuple[str, int]
Kinds = frozenset[str]


class Names:
    """Which positions of `program` hold names."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._own = [r for r in program.rules if not program.relations[r.head.relation].in_library]
        self._holds: defaultdict[Position, Kinds] = defaultdict(frozenset)
        self._expected: defaultdict[Position, Kinds] = defaultdict(frozenset)
        self.resolved: set[str] = set()
        self._ids: dict[tuple[str, Want], str] = {}

        types = Types(program.types)
        wanted = {HIDDEN + n if HIDDEN + n in program.types else n: n for n in _NAME_TYPES}
        for name, declaration in program.relations.items():
            for index, attribute in enumerate(declaration.attributes):
                members = types.members(attribute.type, attribute.place)
                kinds = [{wanted[t] for t in types.supertypes(m) if t in wanted} for m in members]
                if all(kinds):
                    self._holds[name, index] = frozenset().union(*kinds)
        self._declared = set(self._holds)
        self._expected.update(self._holds)
        joining = [rule for rule in self._own if rule.body]
        while sum(map(self._propagate, joining)):
            pass

    def holds_name(self, relation: str, index: int) -> bool:
        return bool(self._holds.get((relation.partition(COPY)[0], index)))

    def _propagate(self, rule: Rule) -> bool:
        changed = False

        def add(known: defaultdict[Position, Kinds], position: Position, kinds: Kinds) -> None:
            nonlocal changed
            is_own = not self._program.relations[position[0]].in_library
            if is_own and position not in self._declared and not kinds <= known[position]:
                known[position] |= kinds
                changed = True

        for reads, writes in _uses(rule).values():
            for position in writes:
                add(self._holds, position, self._kinds(reads, ()))
            for index, position in enumerate(reads):
                kinds = self._kinds(reads[:index] + reads[index + 1 :], writes)
                add(self._expected, position, kinds)
                add(self._holds, position, kinds)
        return changed

    def _kinds(self, reads: Iterable[Position], writes: Iterable[Position]) -> Kinds:
        """What a value must be to come from all of `reads` and go to `writes`."""
        found = [*(self._holds[each] for each in reads), *(self._expected[each] for each in writes)]
        found = [kinds for kinds in found if kinds]
        return frozenset.intersection(*found) or frozenset.union(*found) if found else frozenset()

    def _resolve(self, store: Store, name: str, kinds: Kinds) -> str:
        wants: dict[Kinds, Want] = {
            frozenset(["Column"]): "column",
            frozenset(["Relation"]): "relation",
        }
        key = name, wants.get(kinds, "any")
        if key not in self._ids:
            self._ids[key] = store.resolve(*key)
        self.resolved.add(self._ids[key])
        return self._ids[key]

    def resolve_rules(self, store: Store) -> Program:
        """The program with an id for each name. An unknown or ambiguous name raises."""
        # Text that the program stores beside names, such as "none", may be looked for as it is.
        labels = {
            term.value
            for rule in self._own
            for term, kinds, is_stored in self._constants(rule)
            if is_stored and not kinds
        }

        def resolved(rule: Rule) -> Rule:
            ids: dict[int, Term] = {}
            for term, kinds, is_certain in self._constants(rule):
                if kinds and term.value and (is_certain or term.value not in labels):
                    try:
                        ids[id(term)] = replace(
                            term, value=self._resolve(store, str(term.value), kinds)
                        )
                    except KonstructError as error:
                        raise DatalogError(str(error), term.place) from None
            return map_terms(rule, lambda term: ids.get(id(term), term)) if ids else rule

        own = set(map(id, self._own))
        rules = [resolved(rule) if id(rule) in own else rule for rule in self._program.rules]
        return replace(self._program, rules=rules)

    def _constants(self, rule: Rule) -> list[tuple[Constant, Kinds, bool]]:
        """Each text constant, the kinds of name it stands for, and whether that is certain: a
        stored constant is a name or is not, but one that is looked for may match a label."""
        found: list[tuple[Term, Kinds, bool]] = [
            (term, self._expected[rule.head.relation, index], True)
            for index, term in enumerate(rule.head.arguments)
        ]
        uses = _uses(rule) if rule.body else {}
        for node in walk(rule.body):
            if isinstance(node, Atom):
                for index, term in enumerate(node.arguments):
                    position = node.relation, index
                    if self._holds[position]:
                        found.append((term, self._holds[position], bool(self._expected[position])))
            elif isinstance(node, Constraint) and node.operator in ("=", "!="):
                for side, other in ((node.left, node.right), (node.right, node.left)):
                    if isinstance(side, Variable):
                        reads, writes = uses[side.name]
                        kinds = self._kinds(reads, writes)
                        if kinds or not reads:
                            is_certain = not reads or any(self._expected[p] for p in reads + writes)
                            found.append((other, kinds, is_certain))
        return [
            (term, kinds, is_certain)
            for term, kinds, is_certain in found
            if isinstance(term, Constant) and isinstance(term.value, str)
        ]

    def resolve_rows(
        self, store: Store, relation: str, rows: list[Given], notes: list[str]
    ) -> list[Given]:
        """`rows` with ids for names. An unknown name raises where the attribute is declared as a
        name; a `symbol` is kept as it is, with a note, since a list may outlive what it names."""
        attributes = self._program.relations[relation].attributes
        positions = [
            index
            for index, attribute in enumerate(attributes)
            if attribute.kind == SYMBOL and self._expected[relation, index]
        ]
        unknown: dict[str, str] = {}
        result = []
        for given in rows if positions else ():
            row = list(given.row)
            if not any(str(value).strip() for value in row):
                continue  # A blank line in a list of names.
            for index in positions:
                name, kinds = str(row[index]), self._expected[relation, index]
                is_declared = (relation, index) in self._declared
                if not name or (name in unknown and not is_declared):
                    continue
                try:
                    row[index] = self._resolve(store, name, kinds)
                except KonstructError as error:
                    where = f"{given.file}:{given.line}" if given.file else f"`{relation}`"
                    if is_declared:
                        raise DatalogError(f"{where}: {error}") from None
                    unknown[name] = f"{where}: {error}"
            result.append(given._replace(row=tuple(row)))
        if unknown:
            first, *others = unknown.values()
            notes.append(
                first + (f" ({len(others)} more names did not resolve.)" if others else "")
            )
        return result if positions else rows


def _uses(rule: Rule) -> dict[str, tuple[list[Position], list[Position]]]:
    """Where each variable is read and written. Variables that are compared count as one."""
    uses: defaultdict[str, tuple[list[Position], list[Position]]] = defaultdict(lambda: ([], []))
    for side, found in enumerate((atoms(rule.body), [rule.head])):
        for atom in found:
            for index, term in enumerate(atom.arguments):
                if isinstance(term, Variable):
                    uses[term.name][side].append((atom.relation, index))
    for node in walk(rule.body):
        match node:
            case Constraint(operator="=" | "!=", left=Variable(name=a), right=Variable(name=b)):
                kept, merged = uses[a], uses[b]
                if kept is not merged:
                    kept[0].extend(merged[0])
                    kept[1].extend(merged[1])
                    uses.update({name: kept for name, each in uses.items() if each is merged})
    return uses
