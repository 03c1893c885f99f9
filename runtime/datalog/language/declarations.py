"""Infer the `.decl` of a relation from the rules that define it."""

from ..errors import DatalogError
from .inference import RuleTypes, Signature
from .scopes import written_name
from .syntax import NUMBER, Atom, Attribute, Declaration, Rule, Variable, atoms
from .types import ANYTHING, UNION, Members, Types


def infer_declarations(
    undeclared: dict[str, Atom], rules: list[Rule], types: Types, signatures: dict[str, Signature]
) -> list[Declaration]:
    """Give each attribute the union of what rules put there. `signatures` gains the results."""
    defining = [rule for rule in rules if rule.head.relation in undeclared]
    columns = _column_names(defining)
    clashes: dict[str, DatalogError] = {}

    def learn(rule: Rule) -> bool:
        def signature(atom: Atom) -> Signature:
            if atom is not rule.head and atom.relation in signatures:
                return signatures[atom.relation]
            return [(name, ANYTHING) for name in columns[atom.relation]]

        relation = rule.head.relation
        if any(a.relation not in signatures and not a.negated for a in atoms(rule.body)):
            return False
        try:
            inferred = RuleTypes(rule, types, signature)
        except DatalogError as clash:
            # What the rule reads may yet widen. If it does not, the final check says so again.
            clashes[relation] = clash
            return False
        before = signatures.get(relation)
        found = [inferred.of(term) for term in rule.head.arguments]
        if before is not None:
            found = [_join(old, new, types) for (_, old), new in zip(before, found, strict=True)]
        signatures[relation] = list(zip(columns[relation], found, strict=True))
        return signatures[relation] != before

    while sum(map(learn, defining)):
        pass
    missing = [relation for relation in columns if relation not in signatures]
    for relation in missing:
        if relation in clashes:
            raise clashes[relation]
    if missing:
        raise DatalogError(
            f"`{missing[0]}` can never hold a row: each of its rules needs a row of "
            f"{' or '.join(f'`{name}`' for name in missing)} first. Add a rule to start from.",
            undeclared[missing[0]].place,
        )

    declarations = []
    for relation, head in undeclared.items():
        # Only an integer literal leaves the choice between number and float open.
        signatures[relation] = [
            (name, members if len(types.kinds(members)) == 1 else frozenset([NUMBER]))
            for name, members in signatures[relation]
        ]
        attributes = tuple(
            Attribute(head.place, name, UNION.join(sorted(members)))
            for name, members in signatures[relation]
        )
        declarations.append(Declaration(head.place, relation, attributes))
    return declarations


def _join(first: Members, second: Members, types: Types) -> Members:
    return types.meet(first | second, types.kinds(first) & types.kinds(second)) or first


def _column_names(rules: list[Rule]) -> dict[str, list[str]]:
    """Each position is named after the first variable written there."""
    columns: dict[str, list[str]] = {}
    for rule in rules:
        names = columns.setdefault(rule.head.relation, [""] * len(rule.head.arguments))
        for position, term in enumerate(rule.head.arguments):
            name = written_name(term.name) if isinstance(term, Variable) else ""
            if not names[position] and name not in names:
                names[position] = name
    for names in columns.values():
        for position, name in enumerate(names):
            fallback = f"column{position + 1}"
            while fallback in names:
                fallback += "_"
            names[position] = name or fallback
    return columns
