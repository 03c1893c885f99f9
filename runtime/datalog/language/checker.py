"""Check a program against the library that is in its scope, and declare what it left out."""

from collections.abc import Iterable

from msgspec.structs import replace

from ..errors import DatalogError, did_you_mean
from .declarations import infer_declarations
from .inference import RuleTypes, Signature
from .scopes import settle_scopes
from .strata import refuse_cyclic_negation
from .syntax import (
    Atom,
    Declaration,
    Directive,
    Program,
    atoms,
    rename_relations,
)
from .types import PRIMITIVES, Types

# Starts the name of a library relation or type that a program hides with one of its own.
HIDDEN = "library."


def check(source: Program, library: Program | None = None) -> Program:
    """`source` and `library` as one program that an engine can run. Inputs and outputs are the
    source's alone."""
    library = library or Program()
    # A relation that the library neither stores nor derives, such as a seed, is there to be filled.
    fillable = {name for name, each in library.relations.items() if not each.table}
    fillable -= {rule.head.relation for rule in library.rules}
    undeclared = {
        rule.head.relation: rule.head
        for rule in reversed(source.rules)
        if rule.head.relation not in source.relations and rule.head.relation not in fillable
    }
    _refuse_extensions(undeclared.values(), library)
    program = _hide(library, source, {*source.relations, *undeclared})
    program.types |= source.types
    types = Types(program.types)
    for name, declaration in source.relations.items():
        program.relations[name] = _with_kinds(declaration, types)
    for directive in (*source.inputs, *source.outputs):
        if directive.relation not in program.relations and directive.relation not in undeclared:
            raise _unknown(directive.relation, [*undeclared], program, directive)
    for directive in source.inputs:
        if directive.relation not in source.relations and directive.relation not in fillable:
            raise DatalogError(
                f"An input needs its own `.decl {directive.relation}`.", directive.place
            )
    for rule in source.rules:
        for atom in atoms((rule.head, *rule.body)):
            _check_arity(atom, program, undeclared, library)

    rules = [settle_scopes(rule) for rule in source.rules]
    refuse_cyclic_negation(rules)
    signatures: dict[str, Signature] = {
        name: [(each.name, types.members(each.type, each.place)) for each in declaration.attributes]
        for name, declaration in program.relations.items()
    }
    for declaration in infer_declarations(undeclared, rules, types, signatures):
        program.relations[declaration.name] = _with_kinds(declaration, types)
    program.rules += [
        RuleTypes(rule, types, lambda atom: signatures[atom.relation]).concrete() for rule in rules
    ]
    program.inputs, program.outputs = source.inputs, source.outputs
    return program


def library_name(program: Program, name: str) -> str | None:
    """What the library's relation `name` is called in `program`, if there is one."""
    for candidate in (HIDDEN + name, name):
        if candidate in program.relations and program.relations[candidate].in_library:
            return candidate
    return None


def signature_text(declaration: Declaration) -> str:
    return f"{declaration.name.removeprefix(HIDDEN)}({', '.join(declaration.columns)})"


def _refuse_extensions(heads: Iterable[Atom], library: Program) -> None:
    """A rule for `tag` may mean to add to it or to replace it, so the author has to say."""
    for head in heads:
        known = library.relations.get(head.relation)
        if known and "public" in known.tags and len(known.attributes) == len(head.arguments):
            raise DatalogError(
                f"`{head.relation}` is a library relation, which a program cannot add to. "
                f"To ask about it, write a rule: `answer(…) :- {signature_text(known)}.` "
                "To define your own, give it another name or a `.decl`.",
                head.place,
            )


def _hide(library: Program, source: Program, own: set[str]) -> Program:
    """A copy of `library` in which nothing has a name that `source` defines."""
    relations = {name: HIDDEN + name for name in own & library.relations.keys()}
    types = {}
    for name, mine in source.types.items():
        if name in PRIMITIVES:
            raise DatalogError(f"`{name}` is already a type.", mine.place)
        theirs = library.types.get(name)
        if theirs and (theirs.parts, theirs.is_subtype) != (mine.parts, mine.is_subtype):
            types[name] = HIDDEN + name
    program = Program(rules=list(library.rules))
    for name, each in library.types.items():
        name, parts = types.get(name, name), tuple(types.get(part, part) for part in each.parts)
        program.types[name] = replace(each, name=name, parts=parts)
    for name, declaration in library.relations.items():
        name = relations.get(name, name)
        attributes = tuple(
            replace(a, type=types.get(a.type, a.type)) for a in declaration.attributes
        )
        program.relations[name] = replace(declaration, name=name, attributes=attributes)
    if relations:
        program.rules = [rename_relations(rule, relations) for rule in library.rules]
    return program


def _with_kinds(declaration: Declaration, types: Types) -> Declaration:
    attributes = []
    for position, attribute in enumerate(declaration.attributes):
        if attribute.name in declaration.columns[:position]:
            cause = f"`{declaration.name}` has two attributes named `{attribute.name}`."
            raise DatalogError(cause, declaration.place)
        (kind,) = types.kinds(types.members(attribute.type, attribute.place))
        attributes.append(replace(attribute, kind=kind))
    return replace(declaration, attributes=tuple(attributes))


def _unknown(name: str, own: list[str], program: Program, at: Atom | Directive) -> DatalogError:
    documented = [n for n, each in program.relations.items() if each.doc or not each.in_library]
    hint = did_you_mean(name, [*own, *documented]) or " `konstruct datalog --schema` lists them."
    return DatalogError(f"Unknown relation `{name}`.{hint}", at.place)


def _check_arity(
    atom: Atom, program: Program, undeclared: dict[str, Atom], library: Program
) -> None:
    name = atom.relation
    if name in undeclared:
        arity = len(undeclared[name].arguments)
        shown = f"`{name}`, as first defined on line {undeclared[name].place.line},"
    elif name in program.relations:
        arity = len(program.relations[name].attributes)
        shown = f"`{signature_text(program.relations[name])}`"
    else:
        raise _unknown(name, [*undeclared], program, atom)
    if arity != len(atom.arguments):
        hint = " Write `_` for any that do not matter." if arity > len(atom.arguments) else ""
        if HIDDEN + name in program.relations:
            hint = f" It hides the library's `{signature_text(library.relations[name])}`."
        raise DatalogError(
            f"{shown} takes {arity} argument{'s' * (arity != 1)}, not {len(atom.arguments)}.{hint}",
            atom.place,
        )
