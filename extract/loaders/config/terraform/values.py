"""What an expression gives, besides JSON's own types. What is not known is a string with a hole."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ....dbt.documents import Entry, line_of
from ....python.text import Place, has_hole, hole

MAX_ITEMS = 100_000


class TooLarge(Exception):
    """A value or an evaluation is past its limit."""


class Lazy(Mapping[str, Any]):
    """An object whose attributes are worked out when they are first read."""

    def __init__(self, makers: Mapping[str, Callable[[], Any]], line: int = 1) -> None:
        self._makers = makers
        self._made: dict[str, Any] = {}
        self.line = line

    def __getitem__(self, key: str) -> Any:
        if key not in self._made:
            make = self._makers[key]
            self._made[key] = hole(key)  # In case it refers to itself.
            self._made[key] = make()
        return self._made[key]

    def __contains__(self, key: object) -> bool:
        return key in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)


class Resource(Lazy):
    """One instance of a resource or a data source."""

    kind = ""
    # Its label, with those of its modules and its key in `for_each`.
    label = ""
    place = Place("", 1)

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return self is other


class Computed(str):
    """An attribute that a provider fills in, such as an id. It tells whose it is."""

    owner: Resource


class Encoded(str):
    """The result of `jsonencode`. Readers take the value itself."""

    value: Any


class FileText(str):
    file: str


def computed(owner: Resource, name: str) -> Computed:
    found = Computed(hole(f"{owner.label} {name}"))
    found.owner = owner
    return found


def is_unknown(value: Any) -> bool:
    return isinstance(value, str) and has_hole(value)


def plain(value: Any) -> Any:
    """Return `value` as YAML would have given it."""
    size = 0

    def copy(item: Any) -> Any:
        nonlocal size
        if (size := size + 1) > MAX_ITEMS:
            raise TooLarge
        if isinstance(item, Encoded):
            return copy(item.value)
        if isinstance(item, Mapping):
            found = Entry({key: copy(item[key]) for key in item})
            found.line = item.line if isinstance(item, Lazy) else line_of(item)
            return found
        return list(map(copy, item)) if isinstance(item, list) else item

    return copy(value)


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Encoded):
        import json

        return json.dumps(plain(value), ensure_ascii=False)
    return str(value) if isinstance(value, str | int | float) else hole("value")
