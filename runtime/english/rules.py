"""A row of the grammar, and how it is matched against a node."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import sqlglot
from sqlglot import exp

from .phrases import Phrase, Shape
from .values import unwrapped

Captures = dict[str, list[exp.Expr]]
Guard = Callable[[Captures], bool]
Builder = Callable[[exp.Expr, str], Phrase | None]

SLOT = re.compile(r"\{([\w+]+)(?::(\w+)(?:=([^}]+))?)?\}")
EITHER = object()
"""The value of a flag that makes no difference to a rule."""

# These record how the SQL was spelled, or which types it accepts: never which value it gives.
_SPELLINGS: dict[type[exp.Expr], tuple[str, ...]] = {
    exp.Array: ("bracket_notation", "struct_name_inheritance", "value_constructor"),
    exp.Coalesce: ("is_nvl", "is_null"),
    exp.Concat: ("safe",),
    exp.ConcatWs: ("safe",),
    exp.Count: ("big_int",),
    exp.DataType: ("nested",),
    exp.DateDiff: ("big_int",),
    exp.DateTrunc: ("input_type_preserved",),
    exp.DPipe: ("safe",),
    exp.JSONExtract: ("only_json_types", "variant_extract", "requires_json"),
    exp.JSONExtractScalar: ("only_json_types",),
    exp.Round: ("casts_non_integer_decimals",),
    exp.TimestampTrunc: ("input_type_preserved",),
    exp.Trunc: ("fractions_supported",),
    exp.TryCast: ("safe", "requires_string"),
}
# These change what the node above them means, so they cannot be worded as its operand.
_MODIFIERS = (
    *(exp.Distinct, exp.Order, exp.Limit, exp.HavingMax, exp.Star, exp.Any, exp.All),
    *(exp.Tuple, exp.Kwarg, exp.Lambda),
)


@dataclass(frozen=True)
class Rule:
    """One wording, for the nodes that fit `pattern` in every argument and flag."""

    pattern: str | type[exp.Expr]
    """SQL whose column names stand for any operand, or a class whose arguments the slots name."""
    wording: str | Builder
    """Text with `{slots}`, or a function for a node that has no fixed form."""
    negated: str | None = None
    """The wording of NOT of this test."""
    is_test: bool = False
    shape: Shape | None = None
    """Given for chains. Otherwise the wording shows it."""
    when: Guard | None = None
    dialects: Collection[str] = ()
    flags: Mapping[str, object] = field(default_factory=dict)
    """The node's other arguments. For a function, all those that it reads."""

    @cached_property
    def tree(self) -> exp.Expr:
        """The pattern as a syntax tree."""
        if isinstance(self.pattern, str):
            return sqlglot.parse_one(self.pattern)
        return self.pattern(**{name: exp.column(name) for name in self.slots})

    @property
    def slots(self) -> set[str]:
        """The names that the wording uses."""
        text = self.wording if isinstance(self.wording, str) else ""
        return {name for slot in SLOT.finditer(text) for name in slot[1].split("+")}

    def match(self, node: exp.Expr, dialect: str) -> Captures | None:
        """What each name of the pattern stands for in `node`, if the rule is for this node."""
        if self.dialects and dialect not in self.dialects:
            return None
        captures: Captures = {}
        # The speaker has counted `negate` among the NOTs.
        flags = {"negate": EITHER, **self.flags} if self.is_test else self.flags
        if not self._same_arguments(self.tree, node, flags, captures):
            return None
        return captures if self.when is None or self.when(captures) else None

    def _same_arguments(
        self, pattern: exp.Expr, node: exp.Expr, flags: Mapping[str, object], captures: Captures
    ) -> bool:
        wanted = {**pattern.args, **flags}
        spellings = _SPELLINGS.get(type(node), ())
        return all(
            self._fits(wanted.get(key), node.args.get(key), captures)
            for key in {**wanted, **node.args}
            if key not in spellings
        )

    def _fits(self, wanted: object, found: object, captures: Captures) -> bool:
        if wanted is EITHER:
            return True
        if not is_set(wanted) or not is_set(found):
            return is_set(wanted) == is_set(found)
        if name := _wildcard(wanted):
            return self._capture(name, found, captures)
        if isinstance(wanted, list):
            return (
                isinstance(found, list)
                and len(wanted) == len(found)
                and all(self._fits(*pair, captures) for pair in zip(wanted, found, strict=True))
            )
        if not isinstance(wanted, exp.Expr):
            return str(wanted).upper() == str(found).upper()
        if not isinstance(found, exp.Expr):
            return False
        wanted, found = unwrapped(wanted), unwrapped(found)
        if type(wanted) is not type(found):
            return False
        if isinstance(wanted, exp.Literal):
            return wanted.args == found.args
        return self._same_arguments(wanted, found, {}, captures)

    def _capture(self, name: str, found: object, captures: Captures) -> bool:
        listed = found if isinstance(found, list) else [found]
        nodes = [unwrapped(node) for node in listed if isinstance(node, exp.Expr)]
        if len(nodes) < len(listed):
            return False
        modified = any(isinstance(node, _MODIFIERS) for node in nodes)
        if modified and not re.search(rf"\{{{name}:(values|any)\}}", str(self.wording)):
            return False
        return captures.setdefault(name, nodes) is nodes or captures[name] == nodes


def _wildcard(wanted: object) -> str | None:
    """The name under which this part of a pattern stands for anything."""
    # sqlglot turns a column into a keyword where a unit of time belongs.
    if isinstance(wanted, exp.Var | exp.Literal) and wanted.name in ("U", "UNIT"):
        return wanted.name.lower()
    name = unwrapped(wanted) if isinstance(wanted, exp.Expr) else None
    return name.name if isinstance(name, exp.Column) else None


def value(
    pattern: str | type[exp.Expr],
    wording: str,
    shape: Shape | None = None,
    *,
    when: Guard | None = None,
    dialects: Collection[str] = (),
    **flags: object,
) -> Rule:
    """The rule for something that gives a value."""
    return Rule(pattern, wording, shape=shape, when=when, dialects=dialects, flags=flags)


def test(
    pattern: str | type[exp.Expr],
    wording: str,
    negated: str | None = None,
    *,
    shape: Shape | None = None,
    when: Guard | None = None,
    dialects: Collection[str] = (),
    **flags: object,
) -> Rule:
    """The rule for something that is true or false."""
    return Rule(pattern, wording, negated, True, shape, when, dialects, flags)


def built(pattern: type[exp.Expr], builder: Builder, *arguments: str) -> Rule:
    """The rule for a node that `builder` words, reading `arguments`."""
    return Rule(pattern, builder, flags=dict.fromkeys(arguments, EITHER))


def each(holds: Callable[[exp.Expr], object], *names: str) -> Guard:
    """A guard: `holds` for all that these names stand for."""
    return lambda captures: all(holds(node) for name in names for node in captures[name])


def some(holds: Callable[[exp.Expr], object], *names: str) -> Guard:
    """A guard: `holds` for one of the nodes that these names stand for."""
    return lambda captures: any(holds(node) for name in names for node in captures[name])


def is_set(argument: object) -> bool:
    """Whether an argument of a node says anything."""
    return argument is not None and argument is not False and argument != []


def has_only(node: exp.Expr, *arguments: str) -> bool:
    """Whether `node` sets no argument but these."""
    return all(key in arguments for key, argument in node.args.items() if is_set(argument))
