"""The parts of dbt's context that are the same for every model."""

import datetime
import hashlib
import itertools
import json
import re
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any, NoReturn

import yaml

from ..documents import parse_yaml
from .limits import MAX_STEPS, LimitExceeded, require_size

DBT_VERSION = "1.11.0"
MAX_MATCH_SECONDS = 2


class Returned(Exception):
    """Carries the value of `return(...)` out of a macro."""


class Refused(Exception):
    """A template raised an error of its own."""


class Clock(datetime.datetime):
    """It is always midnight, so that two builds of one day agree."""

    @classmethod
    def now(cls, tz: datetime.tzinfo | None = None) -> "Clock":
        today = datetime.datetime.now(datetime.UTC)
        return cls(today.year, today.month, today.day, tzinfo=tz)

    @classmethod
    def today(cls) -> "Clock":
        return cls.now()

    utcnow = today


class Zone(datetime.tzinfo):
    """Any of pytz's zones. Which one cannot matter to lineage."""

    def utcoffset(self, moment: datetime.datetime | None) -> datetime.timedelta:
        return datetime.timedelta()

    dst = utcoffset

    def tzname(self, moment: datetime.datetime | None) -> str:
        return "UTC"

    def localize(self, moment: datetime.datetime, **_: object) -> datetime.datetime:
        return moment.replace(tzinfo=self)


class Pattern:
    """A regular expression that gives up, which those of `re` never do."""

    def __init__(self, pattern: "str | Pattern", flags: int = 0) -> None:
        import regex

        self.pattern: str = pattern.pattern if isinstance(pattern, Pattern) else pattern
        repeats = 1
        for count in re.findall(r"\{(\d+)[,}]", self.pattern):
            repeats *= max(1, int(count))
        require_size(repeats * 10)  # The library unrolls them.
        letters = "".join(letter for letter in "aimsx" if flags & getattr(re, letter.upper()))
        self._compiled = regex.compile(f"(?{letters})" * bool(letters) + self.pattern)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _MATCHERS:
            raise AttributeError(name)

        def run(*args: Any, **kwargs: Any) -> Any:
            if name.startswith("sub") and len(args) > 1 and isinstance(args[0], str):
                require_size(len(args[0]) * len(args[1]) // 100)
            try:
                found = getattr(self._compiled, name)(*args, **kwargs, timeout=MAX_MATCH_SECONDS)
                return [*map(_match, found)] if name == "finditer" else _match(found)
            except TimeoutError:
                limit = f"the limit of {MAX_MATCH_SECONDS} seconds"
                raise LimitExceeded(f"a regular expression takes more than {limit}") from None

        return run


class Match:
    """A match, without the way back to its pattern that would escape the time limit."""

    def __init__(self, match: Any) -> None:
        for name in ("group", "groups", "groupdict", "start", "end", "span", "string"):
            setattr(self, name, getattr(match, name))
        self._match = match

    def __getitem__(self, group: int | str) -> Any:
        return self._match[group]


def _match(found: Any) -> Any:
    return Match(found) if hasattr(found, "groupdict") else found


# Each function of `re`, and how many arguments come between its pattern and its flags.
_MATCHERS = {"match": 1, "search": 1, "fullmatch": 1, "findall": 1, "finditer": 1}
_MATCHERS |= {"split": 2, "sub": 3, "subn": 3}


def _matcher(name: str, count: int) -> Callable[..., Any]:
    def run(pattern: str, *args: Any, flags: int = 0, **kwargs: Any) -> Any:
        compiled = Pattern(pattern, args[count] if len(args) > count else flags)
        return getattr(compiled, name)(*args[:count], **kwargs)

    return run


def _finite(function: Callable[..., Iterable[Any]]) -> Callable[..., list[Any]]:
    def run(*args: Any, **kwargs: Any) -> list[Any]:
        require_size(kwargs.get("repeat", 1) * 10**5)
        items = list(itertools.islice(function(*args, **kwargs), MAX_STEPS // 10 + 1))
        if len(items) > MAX_STEPS // 10:
            raise LimitExceeded(f"it makes more than the limit of {MAX_STEPS // 10:,} items")
        return items

    return run


def _or_default(function: Callable[..., Any]) -> Callable[..., Any]:
    def run(value: Any, default: Any = None, **options: Any) -> Any:
        try:
            return function(value, **options)
        except (ValueError, TypeError, yaml.YAMLError):
            return default

    return run


def _to_json(value: Any, sort_keys: bool = False) -> str:
    chunks, size = [], 0
    for chunk in json.JSONEncoder(sort_keys=sort_keys).iterencode(value):
        chunks.append(chunk)
        require_size(size := size + len(chunk) + 10)
    return "".join(chunks)


def _to_yaml(value: Any, sort_keys: bool = False) -> str:
    return yaml.safe_dump(json.loads(_to_json(value)), sort_keys=sort_keys)


class _OrderedSet(dict[Any, None]):
    """A set's order changes from run to run, and would change the order of columns with it."""

    def __init__(self, items: Iterable[Any] = ()) -> None:
        super().__init__(dict.fromkeys(items))

    def add(self, item: Any) -> None:
        self[item] = None

    def union(self, *others: Iterable[Any]) -> "_OrderedSet":
        return _OrderedSet(itertools.chain(self, *others))

    def intersection(self, other: Iterable[Any]) -> "_OrderedSet":
        return self - (self - other)

    def difference(self, other: Iterable[Any]) -> "_OrderedSet":
        unwanted = set(other)
        return _OrderedSet(item for item in self if item not in unwanted)

    def issubset(self, other: Iterable[Any]) -> bool:
        return not self - other

    __sub__ = difference


def _return(value: Any = None) -> NoReturn:
    raise Returned(value)


def _refuse(message: object = "", *_: object, **__: object) -> NoReturn:
    raise Refused(" ".join(str(message).split()))


def nothing(*_: object, **__: object) -> str:
    return ""


_ITERTOOLS = ("chain", "product", "permutations", "combinations", "zip_longest", "accumulate")
_ITERTOOLS_TOO = ("combinations_with_replacement", "compress", "islice", "repeat")
_FLAGS = ("A", "ASCII", "I", "IGNORECASE", "M", "MULTILINE", "S", "DOTALL", "X", "VERBOSE")

LIBRARY: dict[str, Any] = {
    "return": _return,
    "log": nothing,
    "print": nothing,
    "debug": nothing,
    "write": nothing,
    "store_result": nothing,
    "fromjson": _or_default(json.loads),
    "tojson": _or_default(_to_json),
    "fromyaml": _or_default(parse_yaml),
    "toyaml": _or_default(_to_yaml),
    "set": _or_default(_OrderedSet),
    "set_strict": _OrderedSet,
    "zip": lambda *items, default=None: list(zip(*items, strict=False)),
    "zip_strict": lambda *items: list(zip(*items, strict=False)),
    "local_md5": lambda text: hashlib.md5(text.encode(), usedforsecurity=False).hexdigest(),
    "dbt_version": DBT_VERSION,
    "invocation_id": "00000000-0000-0000-0000-000000000000",
    "thread_id": "MainThread",
    "selected_resources": (),
    "pre_hooks": (),
    "post_hooks": (),
    "flags": SimpleNamespace(WHICH="run", FULL_REFRESH=False, STORE_FAILURES=False, EMPTY=False),
    "exceptions": SimpleNamespace(
        warn=nothing,
        raise_compiler_error=_refuse,
        raise_not_implemented=_refuse,
        raise_fail_fast_error=_refuse,
        raise_database_error=_refuse,
    ),
    "modules": SimpleNamespace(
        datetime=SimpleNamespace(
            datetime=Clock,
            date=datetime.date,
            time=datetime.time,
            timedelta=datetime.timedelta,
            timezone=datetime.timezone,
        ),
        pytz=SimpleNamespace(timezone=lambda name: Zone(), utc=Zone(), UTC=Zone()),
        re=SimpleNamespace(
            compile=Pattern,
            escape=re.escape,
            **{name: _matcher(name, count) for name, count in _MATCHERS.items()},
            **{name: int(getattr(re, name)) for name in _FLAGS},
        ),
        itertools=SimpleNamespace(
            **{name: _finite(getattr(itertools, name)) for name in _ITERTOOLS + _ITERTOOLS_TOO}
        ),
    ),
}
