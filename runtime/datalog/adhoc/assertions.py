"""What is different when a program is an assertion, whose empty answer means a pass."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ..errors import DatalogError, did_you_mean
from ..language.checker import HIDDEN
from ..language.strata import dependencies, needed_for, reachable
from ..language.syntax import Atom, Constant, Directive, Program, Term, atoms
from .answers import Anchor
from .names import Names
from .seeding import COPY

# What files declare, as against what SQL does. A gap in a query hides none of it.
_DECLARED = {"alias", "data_test", "declared", "description", "property", "relation", "tag"}
_DECLARED |= {"coverage", "gap", "warning"}


def unread_heads(source: Program, path: Path) -> list[Directive]:
    """Each relation that a rule in `path` derives and no other reads: none goes unchecked."""
    graph = dependencies(source.rules)
    read = {name for head, names in graph.items() for name in names if name != head}
    heads = [rule.head for rule in source.rules if rule.body and rule.head.place.file == str(path)]
    return [Directive(head.place, head.relation) for head in heads if head.relation not in read]


def refuse_slips(source: Program, path: Path) -> None:
    """A misspelt head starts a relation of its own, and takes its rows away from the check."""
    outputs = source.output_names
    used = reachable(dependencies(source.rules), outputs)
    for head in (rule.head for rule in source.rules if rule.head.place.file == str(path)):
        if outputs and head.relation not in used and head.relation not in source.relations:
            hint = did_you_mean(head.relation, used) or " Use it, or remove it."
            raise DatalogError(f"No output depends on `{head.relation}`.{hint}", head.place)
    filled = {*(rule.head.relation for rule in source.rules), *source.input_names}
    for output in source.outputs:
        if output.relation in source.relations and output.relation not in filled:
            raise DatalogError(
                f"`{output.relation}` has no rule, so this check could never fail.", output.place
            )


def anchors(program: Program, names: Names, seeds: Callable[[str], frozenset[str]]) -> list[Anchor]:
    """Where the seeded `program` reads lineage. `seeds` gives the values in a closure's seed."""
    needed = needed_for(program, program.output_names)
    read = [
        *(Atom(each.place, each.relation, ()) for each in program.outputs),
        *(
            atom
            for rule in needed.rules
            if not program.relations[rule.head.relation].in_library
            for atom in atoms(rule.body)
        ),
    ]
    lineage = [
        atom
        for atom in read
        if program.relations[atom.relation].in_library and _plain(atom) not in _DECLARED
    ]

    def anchors_of(atom: Atom) -> Iterator[Anchor]:
        if COPY in atom.relation:
            closure, _, number = atom.relation.partition(COPY)
            values_only = closure.removeprefix(HIDDEN) == "flows"
            source, target = map(_constant, atom.arguments)
            if (seed := f"{closure}_source{COPY}{number}") in program.relations:
                yield Anchor(seeds(seed), target, values_only)
            else:
                yield Anchor(source, seeds(f"{closure}_target{COPY}{number}"), values_only)
            return
        named = [
            ids
            for index, term in enumerate(atom.arguments)
            if names.holds_name(atom.relation, index) and (ids := _constant(term))
        ]
        yield from (Anchor(named[0], None), Anchor(None, named[0])) if named else [Anchor()]

    # Beside other lineage, `column` only says whose a column is.
    telling = [atom for atom in lineage if _plain(atom) != "column"] or lineage
    return list(dict.fromkeys(anchor for atom in telling for anchor in anchors_of(atom)))


def _plain(atom: Atom) -> str:
    return atom.relation.removeprefix(HIDDEN)


def _constant(term: Term) -> frozenset[str] | None:
    return frozenset([str(term.value)]) if isinstance(term, Constant) and term.value else None
