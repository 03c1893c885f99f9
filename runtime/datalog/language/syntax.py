"""Programs as data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

Value = str | int | float
Row = tuple[Value, ...]

SYMBOL, NUMBER, FLOAT = "symbol", "number", "float"


class Place(Struct, frozen=True, array_like=True):
    """`width` characters of the line `text`."""

    file: str
    line: int
    column: int
    width: int
    text: str


class _Node(Struct, frozen=True, array_like=True, tag=True, tag_field="node"):
    place: Place


class Variable(_Node, frozen=True):
    name: str


class Wildcard(_Node, frozen=True):
    pass


class Constant(_Node, frozen=True):
    value: Value


class Call(_Node, frozen=True):
    """A functor or an operator. Unary minus is `neg`."""

    functor: str
    arguments: tuple[Term, ...]


class Cast(_Node, frozen=True):
    """`as(term, type)`. Type checking removes it."""

    term: Term
    type: str


class Aggregate(_Node, frozen=True):
    """Folds `target` over the distinct values of the body's variables that are not `shared`."""

    function: str
    target: Term | None
    body: tuple[Literal, ...]
    shared: tuple[str, ...] = ()


class Atom(_Node, frozen=True):
    relation: str
    arguments: tuple[Term, ...]
    negated: bool = False


class Constraint(_Node, frozen=True):
    """A comparison, or `match`, `contains`, `!match` or `!contains`."""

    operator: str
    left: Term
    right: Term


Term = Variable | Wildcard | Constant | Call | Cast | Aggregate
Literal = Atom | Constraint


class Rule(Struct, frozen=True, array_like=True):
    """One head and a conjunction. A fact has no body."""

    head: Atom
    body: tuple[Literal, ...]


class Attribute(Struct, frozen=True, array_like=True):
    """A column of a relation. `kind` is the primitive under its `type`."""

    place: Place
    name: str
    type: str
    kind: str = ""


class Declaration(Struct, frozen=True, array_like=True):
    """A relation. `table` names the store's table that holds it, if one does."""

    place: Place
    name: str
    attributes: tuple[Attribute, ...]
    doc: str = ""
    tags: dict[str, str] = {}
    table: str = ""
    in_library: bool = False

    @property
    def columns(self) -> list[str]:
        return [attribute.name for attribute in self.attributes]


class TypeDeclaration(Struct, frozen=True, array_like=True):
    """A subtype of its one `part`, or the union of its parts."""

    place: Place
    name: str
    parts: tuple[str, ...]
    is_subtype: bool
    doc: str = ""


class Directive(Struct, frozen=True, array_like=True):
    """One relation of an `.input` or `.output`."""

    place: Place
    relation: str
    options: dict[str, str] = {}


class Program(Struct, array_like=True):
    types: dict[str, TypeDeclaration] = {}
    relations: dict[str, Declaration] = {}
    rules: list[Rule] = []
    inputs: list[Directive] = []
    outputs: list[Directive] = []

    @property
    def input_names(self) -> list[str]:
        return list(dict.fromkeys(directive.relation for directive in self.inputs))

    @property
    def output_names(self) -> list[str]:
        return list(dict.fromkeys(directive.relation for directive in self.outputs))


def children(node: Term | Literal) -> tuple[Term | Literal, ...]:
    match node:
        case Atom() | Call():
            return node.arguments
        case Constraint():
            return (node.left, node.right)
        case Cast():
            return (node.term,)
        case Aggregate():
            return (node.target, *node.body) if node.target else node.body
    return ()


def walk(nodes: Iterable[Term | Literal], *, deep: bool = True) -> Iterator[Term | Literal]:
    """Every node at or under `nodes`; unless `deep`, none inside an aggregate."""
    for node in nodes:
        yield node
        if deep or not isinstance(node, Aggregate):
            yield from walk(children(node), deep=deep)


def atoms(nodes: Iterable[Term | Literal]) -> Iterator[Atom]:
    return (node for node in walk(nodes) if isinstance(node, Atom))


def positive_atoms(body: Iterable[Literal]) -> list[Atom]:
    return [literal for literal in body if isinstance(literal, Atom) and not literal.negated]


def free_variables(*nodes: Term | Literal) -> set[str]:
    """The variables of `nodes`, without those that are local to an aggregate."""
    names: set[str] = set()
    for node in walk(nodes, deep=False):
        if isinstance(node, Variable):
            names.add(node.name)
        elif isinstance(node, Aggregate):
            names.update(node.shared)
    return names


def map_arguments(literal: Literal, change: Callable[[Term], Term]) -> Literal:
    if isinstance(literal, Atom):
        return replace(literal, arguments=tuple(map(change, literal.arguments)))
    return replace(literal, left=change(literal.left), right=change(literal.right))


def map_children(term: Term, change: Callable[[Term], Term]) -> Term:
    match term:
        case Call():
            return replace(term, arguments=tuple(map(change, term.arguments)))
        case Cast():
            return replace(term, term=change(term.term))
        case Aggregate():
            body = tuple(map_arguments(literal, change) for literal in term.body)
            return replace(term, target=term.target and change(term.target), body=body)
    return term


def map_terms(rule: Rule, change: Callable[[Term], Term]) -> Rule:
    """`rule` with `change` applied to every term, innermost first."""

    def visit(term: Term) -> Term:
        return change(map_children(term, visit))

    head = replace(rule.head, arguments=tuple(map(visit, rule.head.arguments)))
    return Rule(head, tuple(map_arguments(literal, visit) for literal in rule.body))


def rename_relations(rule: Rule, names: dict[str, str]) -> Rule:
    def renamed(atom: Atom) -> Atom:
        return replace(atom, relation=names.get(atom.relation, atom.relation))

    def in_body(body: tuple[Literal, ...]) -> tuple[Literal, ...]:
        return tuple(renamed(each) if isinstance(each, Atom) else each for each in body)

    def in_term(term: Term) -> Term:
        return replace(term, body=in_body(term.body)) if isinstance(term, Aggregate) else term

    return map_terms(Rule(renamed(rule.head), in_body(rule.body)), in_term)
