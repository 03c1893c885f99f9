"""Functors and comparisons in SQL, with Soufflé's meaning."""

from collections.abc import Sequence
from typing import NamedTuple

from ..errors import DatalogError, NeedsSouffle
from ..language.syntax import FLOAT, NUMBER, SYMBOL, Call, Constant, Constraint, Place, Term
from . import patterns
from .tables import SQL_TYPES, literal

_MAX_SQL_LENGTH = 1_000_000
_MAX_BYTES = 2**30
_SIGN_BIT, _ALL_BITS = 2**63, 2**64 - 1


class Expression(NamedTuple):
    """A value in SQL.

    DuckDB may evaluate a term before the condition that guards it, so nothing raises at once.
    Each of `faults` is NULL, or says why there is no value; a rule fails only if a row gets
    through all its other conditions with one.
    """

    sql: str
    kind: str
    faults: tuple[str, ...] = ()
    # For text cut at a byte, which may be inside a character: the value as a BLOB, and the
    # faults of that, which are fewer.
    cut: "Expression | None" = None

    @property
    def as_bytes(self) -> "Expression":
        return self.cut or Expression(f"encode({self.sql})", SYMBOL, self.faults)


class Faults:
    """The errors that a program's SQL may raise, by number."""

    PREFIX = "datalog fault "

    def __init__(self) -> None:
        self.errors: list[DatalogError] = []

    def unless_defined(
        self, sql: str, kind: str, parts: Sequence[Expression], error: DatalogError
    ) -> Expression:
        """`sql` as a value, where NULL means `error`."""
        self.errors.append(error)
        fault = f"CASE WHEN ({sql}) IS NULL THEN '{self.PREFIX}{len(self.errors) - 1}' END"
        return Expression(f"({sql})", kind, (*faults_of(parts), fault))


def faults_of(parts: Sequence[Expression]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(fault for part in parts for fault in part.faults))


def constant(term: Constant) -> Expression:
    return Expression(
        literal(term.value), {str: SYMBOL, int: NUMBER, float: FLOAT}[type(term.value)]
    )


def call(term: Call, arguments: list[Expression], faults: Faults) -> Expression:
    if sum(len(each.sql) for each in arguments) > _MAX_SQL_LENGTH:
        raise NeedsSouffle("an expression this large", term.place)
    if term.functor.startswith("to_"):
        return _converted(term, arguments[0], faults)
    if arguments[0].kind == SYMBOL:
        return _on_text(term, arguments, faults)
    if arguments[0].kind == FLOAT:
        return _on_floats(term, arguments, faults)
    return _on_numbers(term, arguments, faults)


def wrapped(wide: str) -> str:
    """The low 64 bits of a HUGEINT, as a signed number."""
    return (
        f"((({wide} + {_SIGN_BIT}::HUGEINT) & {_ALL_BITS}::HUGEINT) - {_SIGN_BIT}::HUGEINT)::BIGINT"
    )


def _on_numbers(term: Call, arguments: list[Expression], faults: Faults) -> Expression:
    first, last = arguments[0].sql, arguments[-1].sql
    functor, divisor = term.functor, term.arguments[-1]
    if functor in ("/", "%"):
        sql = f"({first} {'//' if functor == '/' else '%'} {last})"
        if not (isinstance(divisor, Constant) and divisor.value not in (0, -1)):
            error = DatalogError("Division by zero, or a quotient beyond 64 bits.", term.place)
            return faults.unless_defined(f"try({sql})", NUMBER, arguments, error)
    elif functor == "^":
        sql = f"try(trunc(pow({first}::DOUBLE, {last}::DOUBLE))::BIGINT)"
        beyond = NeedsSouffle("a power beyond 64 bits", term.place)
        return faults.unless_defined(sql, NUMBER, arguments, beyond)
    elif functor in ("+", "-", "*"):
        sql = wrapped(f"{first}::HUGEINT {functor} {last}")
    elif functor in ("min", "max"):
        sql = _extreme(functor, arguments)
    else:
        sql = {
            "neg": wrapped(f"-({first}::HUGEINT)"),
            "bnot": f"(~{first})",
            "band": f"({first} & {last})",
            "bor": f"({first} | {last})",
            "bxor": f"xor({first}, {last})",
            "bshl": wrapped(f"{first}::HUGEINT * (1::HUGEINT << ({last} & 63))"),
            "bshr": f"({first} >> ({last} & 63))",
            "bshru": wrapped(f"(({first}::HUGEINT & {_ALL_BITS}::HUGEINT) >> ({last} & 63))"),
            "lnot": f"({first} = 0)::BIGINT",
            "land": f"({first} <> 0 AND {last} <> 0)::BIGINT",
            "lor": f"({first} <> 0 OR {last} <> 0)::BIGINT",
            "lxor": f"(({first} <> 0) <> ({last} <> 0))::BIGINT",
        }[functor]
    return Expression(sql, NUMBER, faults_of(arguments))


def _extreme(functor: str, arguments: Sequence[Expression]) -> str:
    return f"{'least' if functor == 'min' else 'greatest'}({', '.join(a.sql for a in arguments)})"


def _on_floats(term: Call, arguments: list[Expression], faults: Faults) -> Expression:
    first, last = arguments[0].sql, arguments[-1].sql
    if term.functor in ("min", "max"):
        return Expression(_extreme(term.functor, arguments), FLOAT, faults_of(arguments))
    special = {"neg": f"(-{first})", "^": f"pow({first}, {last})"}
    sql = special.get(term.functor, f"({first} {term.functor} {last})")
    return _ordinary_float(f"try({sql})", arguments, term.place, faults)


def _ordinary_float(sql: str, parts: list[Expression], place: Place, faults: Faults) -> Expression:
    # NaN compares differently in SQL.
    error = NeedsSouffle("a float that is not a number", place)
    return faults.unless_defined(f"nullif({sql}, 'nan'::DOUBLE)", FLOAT, parts, error)


def _on_text(term: Call, arguments: list[Expression], faults: Faults) -> Expression:
    is_cut = any(each.cut for each in arguments)
    raw = [each.as_bytes if each.kind == SYMBOL else each for each in arguments]
    if term.functor == "strlen":
        sql = f"octet_length({raw[0].sql})" if is_cut else f"strlen({arguments[0].sql})"
        return Expression(sql, NUMBER, raw[0].faults)
    if term.functor == "substr":
        text, start, length = (each.sql for each in raw)
        sql = _byte_slice(text, start, length, [_is_small_count(t) for t in term.arguments[1:]])
    else:
        parts = raw if is_cut else arguments
        joined = f"({' || '.join(each.sql for each in parts)})"
        sql = _extreme(term.functor, parts) if term.functor in ("min", "max") else joined
        if not is_cut:
            return Expression(sql, SYMBOL, faults_of(arguments))
    error = DatalogError(
        "`substr` counts bytes, and cut a character in two. The result is not text.", term.place
    )
    whole = faults.unless_defined(f"try(decode({sql}))", SYMBOL, raw, error)
    return whole._replace(cut=Expression(f"({sql})", SYMBOL, faults_of(raw)))


def _is_small_count(term: Term) -> bool:
    if isinstance(term, Constant):
        return isinstance(term.value, int) and 0 <= term.value < _MAX_BYTES
    return isinstance(term, Call) and term.functor == "strlen"


def _byte_slice(text: str, start: str, length: str, is_plain: list[bool]) -> str:
    """A negative start gives nothing, and a negative length the rest."""
    start, length = (
        sql if plain else f"least(({sql})::HUGEINT & {_ALL_BITS}::HUGEINT, {_MAX_BYTES})::BIGINT"
        for sql, plain in zip((start, length), is_plain, strict=True)
    )
    return f"array_slice({text}, {start} + 1, {start} + {length})"


def _converted(term: Call, value: Expression, faults: Faults) -> Expression:
    kind = {"to_string": SYMBOL, "to_number": NUMBER, "to_float": FLOAT}[term.functor]
    if kind == value.kind:
        return value
    if kind == SYMBOL:
        sql = f"printf('%f', {value.sql})" if value.kind == FLOAT else f"{value.sql}::VARCHAR"
        return Expression(sql, SYMBOL, value.faults)
    if value.kind == NUMBER:
        return Expression(f"{value.sql}::DOUBLE", FLOAT, value.faults)
    if value.kind == FLOAT:
        beyond = NeedsSouffle("a float beyond 64-bit numbers", term.place)
        return faults.unless_defined(f"try(trunc({value.sql})::BIGINT)", NUMBER, [value], beyond)
    # Like C's strtol and strtod, Soufflé reads the number that the text starts with.
    digits = r"[0-9]+" if kind == NUMBER else r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
    prefix = rf"regexp_extract({value.sql}, '^[\s\v]*([-+]?{digits})', 1)"
    sql = (
        rf"CASE WHEN NOT regexp_matches({value.sql}, '^[\s\v]*[-+]?0[xXb]') "
        f"THEN TRY_CAST({prefix} AS {SQL_TYPES[kind]}) END"
    )
    error = DatalogError(
        f"`{term.functor}` was given text that does not start with a 64-bit decimal number. "
        "Guard it with `match`; for other notations, Soufflé is needed.",
        term.place,
    )
    return faults.unless_defined(sql, kind, [value], error)


def comparison(operator: str, left: Expression, right: Expression) -> Expression:
    if left.cut or right.cut:
        left, right = left.as_bytes, right.as_bytes
    return Expression(f"{left.sql} {operator} {right.sql}", "", faults_of([left, right]))


def constraint(node: Constraint, left: Expression, right: Expression, faults: Faults) -> Expression:
    test = node.operator.removeprefix("!")
    if test == "contains":
        result = Expression(f"contains({right.sql}, {left.sql})", "", faults_of([left, right]))
    elif test != "match":
        return comparison(node.operator, left, right)
    elif isinstance(node.left, Constant):
        sql = patterns.constant_match(str(node.left.value), right.sql, node.left.place)
        result = Expression(sql, "", right.faults)
    else:
        error = NeedsSouffle("one of the patterns that this computes", node.left.place)
        sql = patterns.computed_match(left.sql, right.sql)
        result = faults.unless_defined(sql, "", [left, right], error)
    return result if test == node.operator else result._replace(sql=f"NOT {result.sql}")
