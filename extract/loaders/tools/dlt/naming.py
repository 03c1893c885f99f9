"""How dlt names tables and columns, and what those names tell of the source."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ....python.values import Unknown
from ...marks.signatures import is_mark
from ...syncs import ROW, Name, Record, Stream, quoted

SEPARATOR = "__"
_SYMBOLS = str.maketrans("+*@|", "xxal")
_VARIANT = re.compile(
    r"__v_(?:text|double|bigint|bool|timestamp|date|time|decimal|json|binary|wei)$"
)
_MAX_DEPTH = 20


def snake_case(name: str) -> str:
    """dlt's default convention."""
    name = re.sub(r"[^a-zA-Z0-9_\ue000\ue001]+", "_", name.strip().translate(_SYMBOLS))
    name = re.sub(r"([^_\ue000])([A-Z][a-z]+)", r"\1_\2", name)
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
    stem = name.rstrip("_")
    return re.sub("_+", "_", "_" * name[:1].isdigit() + stem + "x" * (len(name) - len(stem)))


def table_name(name: str) -> str:
    return SEPARATOR.join(snake_case(part) for part in name.split(SEPARATOR) if part.strip())


@dataclass
class Shape:
    """The keys of the objects that the code was seen to give, as it spells them."""

    keys: dict[str, "Shape"] = field(default_factory=dict)
    is_list: bool = False
    is_scalar: bool = False

    def learn(self, value: Any, depth: int = 0) -> None:
        if depth > _MAX_DEPTH:
            return
        if isinstance(value, list | tuple):
            self.is_list = True
            for item in value:
                self.learn(item, depth + 1)
        elif isinstance(value, dict):
            for key, item in value.items():
                if isinstance(key, str) and key.isprintable():
                    self.keys.setdefault(key, Shape()).learn(item, depth + 1)
        elif value is not None and not isinstance(value, Unknown):
            self.is_scalar = True

    def follow(self, path: str) -> tuple[list[str], "Shape"]:
        """Return the source's spelling of a flattened name, and what is there."""
        names, shape = [], self
        for part in filter(None, path.split(SEPARATOR)):
            names.append(next((key for key in shape.keys if snake_case(key) == part), part))
            shape = shape.keys.get(names[-1], Shape())
        return names, shape

    def leaves(self, is_list: bool) -> Iterable[str]:
        """Yield the flattened names of the columns, or of the lists."""
        for key, shape in self.keys.items():
            if shape.keys and not shape.is_list:
                yield from (snake_case(key) + SEPARATOR + name for name in shape.leaves(is_list))
            elif shape.is_list if is_list else shape.is_scalar and not shape.is_list:
                yield snake_case(key)


def stream_of(
    source: Name,
    destination: Name,
    line: int,
    lists: list[str],
    shape: Shape,
    types: Mapping[str, str],
) -> Stream:
    """Return the stream of a table. `lists` leads from the resource to the items that it holds."""
    row, joins = quoted(ROW), []
    for number, path in enumerate(lists, 1):
        names, shape = shape.follow(path)
        joins.append(f", UNNEST({_access(row, names)}) AS list_{number}(item)")
        row = f"list_{number}.item"

    def others(name: str) -> str | None:
        name = _VARIANT.sub("", name)
        # The items of a list of plain values land in `value`.
        if lists and (name == "*" or (name == "value" and not shape.keys)):
            return row
        return _access(row, shape.follow(name)[0] or [name])

    names = [name for name in types or shape.leaves(is_list=False) if not is_mark(name)]
    names += ["value"] if lists and shape.is_scalar and "value" not in names else []
    record = Record({name: others(name) for name in names}, others, dict(types))
    return Stream(source, destination, line, record, joins="".join(joins))


def _access(row: str, names: list[str]) -> str:
    return ".".join([row, *map(quoted, names)])
