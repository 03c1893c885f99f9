"""What stands for a name, macro or query result that the repository does not hold."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from jinja2 import Undefined

from ...inputs import UNKNOWN_MACRO

# An unknown call's text lies between these until its place in the SQL is known.
START, END = "\x02", "\x03"


class Missing(Undefined):
    """As in dbt, it prints as nothing. `package.macro` keeps its whole name for the warning."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("jinja_pass_arg", "unsafe_callable", "alters_data"):
            raise AttributeError(name)
        return Missing(name=f"{self._undefined_name}.{name}")

    def __getitem__(self, key: object) -> Any:
        return Missing(name=f"{self._undefined_name}.{key}")


class Unknown(str):
    """The value of a call that could not be made: an expression in SQL, and empty in a loop.

    Arithmetic leaves it unknown, and no comparison of size holds.
    """

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __getitem__(self, key: object) -> "Unknown":
        return self

    def items(self) -> tuple[()]:
        return ()

    keys = values = items

    def __call__(self, *_: object, **__: object) -> "Unknown":
        return self

    get = split = rsplit = partition = rpartition = __call__  # type: ignore[assignment]

    def __index__(self) -> int:
        return 0

    def __add__(self, other: object) -> Any:
        return str(self) + other if isinstance(other, str) else self.__radd__(other)

    def __radd__(self, other: object) -> Any:
        if isinstance(other, list):
            return list(other)
        return other + str(self) if isinstance(other, str) else self

    __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = __call__
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __call__

    def _fail(self, other: object) -> bool:
        return False

    __lt__ = __le__ = __gt__ = __ge__ = _fail


class Unset(Unknown):
    """A variable with no value."""

    def __bool__(self) -> bool:
        return False


class Empty(list[Any]):
    """The rows or values of a query that was not run. Any one of them is unknown."""

    def __init__(self, value: Unknown, depth: int, on_loop: Callable[[], None]) -> None:
        self._value, self._depth, self._on_loop = value, depth, on_loop

    def __iter__(self) -> Iterator[Any]:
        self._on_loop()
        return iter(())

    def __len__(self) -> int:
        self._on_loop()  # A loop is often skipped when there is nothing to go through.
        return 0

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return self
        return Empty(self._value, self._depth - 1, self._on_loop) if self._depth else self._value

    def values(self) -> "Empty":
        return self

    keys = items = values_distinct = values_without_nulls = values


def unpacked(value: Any, count: int) -> Any:
    """What is unknown has as many parts as `{% set a, b = value %}` wants."""
    return [value[at] for at in range(count)] if isinstance(value, Unknown | Empty) else value


def excused(error: Exception, *arguments: Any) -> Unknown:
    """A call that fails on an unknown value has an unknown result. Any other has failed."""
    for argument in arguments:
        if isinstance(argument, Unknown):
            return argument
    raise error


def unknown_call(name: str, arguments: Iterable[Any] = (), dialect: str = "") -> Unknown:
    kept = dict.fromkeys(text for text in _strings(arguments) if _is_expression(text, dialect))
    function = UNKNOWN_MACRO + re.sub(r"\W", "_", name.replace(".", "__"), flags=re.ASCII)
    return Unknown(f"{START}{function}({', '.join(kept)}){END}")


def _strings(values: Iterable[Any], depth: int = 0) -> Iterator[str]:
    for value in values:
        if isinstance(value, str):
            yield str(value).replace(START, "").replace(END, "").strip()
        elif depth < 3 and isinstance(value, list | tuple | dict):
            yield from _strings(value.values() if isinstance(value, dict) else value, depth + 1)


def _is_expression(text: str, dialect: str) -> bool:
    """Whether `text` mentions a column and can be written as a function's argument."""
    import sqlglot
    from sqlglot import exp

    try:
        call = sqlglot.parse_one(f"f({text})", dialect=dialect or None)
    except (sqlglot.errors.SqlglotError, RecursionError):
        return False
    if not isinstance(call, exp.Anonymous) or "--" in text:
        return False
    return bool(call.find(exp.Column)) and not call.find(exp.Alias, exp.Query, exp.Ordered)
