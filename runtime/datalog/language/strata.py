"""The order in which relations can be derived."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from ..errors import DatalogError
from .syntax import Aggregate, Atom, Program, Rule, atoms, positive_atoms, walk


class Stratum(NamedTuple):
    """Relations that depend on each other, and their rules."""

    relations: list[str]
    rules: list[Rule]
    is_recursive: bool


def dependencies(rules: Iterable[Rule]) -> dict[str, dict[str, None]]:
    """What each relation's rules read, in the order written."""
    graph: dict[str, dict[str, None]] = {}
    for rule in rules:
        read = graph.setdefault(rule.head.relation, {})
        read.update((atom.relation, None) for atom in atoms(rule.body))
    return graph


def reachable(graph: Mapping[str, Iterable[str]], starts: Iterable[str]) -> set[str]:
    found = set(starts)
    pending = list(found)
    while pending:
        new = set(graph.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found


def needed_for(program: Program, wanted: Iterable[str]) -> Program:
    """The part of `program` that derives the `wanted` relations."""
    rules_of: dict[str, list[Rule]] = {}
    for rule in program.rules:
        rules_of.setdefault(rule.head.relation, []).append(rule)
    # A query needs little of the library, so the other rules go unread.
    needed, new = set[str](), set(wanted)
    while new:
        needed |= new
        rules = [rule for name in new for rule in rules_of.get(name, ())]
        new = {atom.relation for rule in rules for atom in atoms(rule.body)} - needed
    return Program(
        program.types,
        {name: each for name, each in program.relations.items() if name in needed},
        [rule for rule in program.rules if rule.head.relation in needed],
        [each for each in program.inputs if each.relation in needed],
        [each for each in program.outputs if each.relation in needed],
    )


def able_to_fire(program: Program, filled: Iterable[str]) -> Program:
    """`program` without what can make no difference when only the `filled` inputs have rows."""
    filled = set(filled)
    reads = [{atom.relation for atom in positive_atoms(rule.body)} for rule in program.rules]
    pairs = list(zip(program.rules, reads, strict=True))
    while more := {rule.head.relation for rule, read in pairs if read <= filled} - filled:
        filled |= more
    rules = [
        Rule(
            rule.head,
            tuple(
                each for each in rule.body if not isinstance(each, Atom) or each.relation in filled
            ),
        )
        for rule, read in pairs
        if read <= filled
    ]
    return replace(program, rules=rules)


def stratify(program: Program) -> list[Stratum]:
    """Every relation, after those it depends on."""
    graph = dependencies(program.rules)
    rules: dict[str, list[Rule]] = {name: [] for name in program.relations}
    for rule in program.rules:
        rules[rule.head.relation].append(rule)
    return [
        Stratum(
            members,
            [rule for name in members for rule in rules[name]],
            len(members) > 1 or members[0] in graph.get(members[0], ()),
        )
        for members in _components(program.relations, graph)
    ]


def refuse_cyclic_negation(rules: list[Rule]) -> None:
    graph = dependencies(rules)
    component = {name: members for members in _components(graph, graph) for name in members}
    for rule in rules:
        head = rule.head.relation
        for atom, how in complete_reads(rule):
            if component[atom.relation] is component[head]:
                raise DatalogError(
                    f"{how} in a cycle: {' → '.join([head, *_path(graph, atom.relation, head)])}. "
                    f"`{atom.relation}` must be complete before this rule can run, "
                    "but it depends on the rule's result.",
                    atom.place,
                )


def complete_reads(rule: Rule) -> Iterator[tuple[Atom, str]]:
    """The atoms whose relation must be complete before `rule` runs, each with the reason."""
    for node in walk(rule.body, deep=False):
        if isinstance(node, Atom) and node.negated:
            yield node, "Negation"
        elif isinstance(node, Aggregate):
            yield from ((atom, "Aggregation") for atom in atoms(node.body))


def _path(graph: Mapping[str, Iterable[str]], start: str, end: str) -> list[str]:
    paths = {start: [start]}
    while end not in paths:
        for name, path in list(paths.items()):
            for following in graph.get(name, ()):
                paths.setdefault(following, [*path, following])
    return paths[end]


def _components(nodes: Iterable[str], graph: Mapping[str, Iterable[str]]) -> list[list[str]]:
    """Strongly connected components, dependencies first (the path-based algorithm)."""
    components: list[list[str]] = []
    done: set[str] = set()
    open_nodes: list[str] = []
    depth: dict[str, int] = {}
    roots: list[int] = []
    visits: list[tuple[str | None, Iterator[str]]] = [(None, iter(nodes))]
    while visits:
        node, successors = visits[-1]
        successor = next(successors, None)
        if successor is None:
            visits.pop()
            if node is not None and roots[-1] == depth[node]:
                components.append(open_nodes[roots.pop() :])
                del open_nodes[depth[node] :]
                done.update(components[-1])
        elif successor not in depth:
            depth[successor] = len(open_nodes)
            roots.append(len(open_nodes))
            open_nodes.append(successor)
            visits.append((successor, iter(graph.get(successor, ()))))
        elif successor not in done:
            while roots[-1] > depth[successor]:
                roots.pop()
    return components
