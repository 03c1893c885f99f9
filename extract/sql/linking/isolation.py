"""Binds a CREATE against copies of its inputs' columns, so that a worker or a cache can do it.

That fails for a statement whose star passes on unknown columns: later statements add to its facts.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import msgspec

from ...facts import Facts, Row
from ...inputs import Script
from ...work.memo import digest
from ..binder.graph import Recorder
from ..binder.statements import Writer
from ..catalog import Catalog, Chance, Shape
from .heads import Placed, unpacked
from .naming import Names

BYTES_PER_MILLISECOND = 3000


class _Columns(msgspec.Struct, array_like=True):
    columns: dict[str, str]
    others: Chance
    guessed: bool
    fields: dict[str, Any]
    seen: dict[str, bool]
    maps: list[str]


class _Setting(msgspec.Struct, array_like=True):
    """All that binding a statement depends on."""

    id: str
    target: str
    script: Script
    outline: str
    ids: dict[str, str]
    shapes: dict[str, _Columns]
    functions: dict[str, list[str]]


class Task(NamedTuple):
    key: str
    setting: bytes


class Effects(msgspec.Struct, array_like=True):
    """What binding a statement did, apart from recording its own facts."""

    # The key of its own facts; "" if it could not be bound in isolation.
    key: str = ""
    made: _Columns | None = None
    # A relation, a column that it was not known to have, and whether that is beyond doubt.
    seen: list[tuple[str, str, bool]] = []
    # The relation and line of each star, and whether an unknown column was read through it.
    stars: list[tuple[str, int, bool]] = []
    shared: dict[str, list[Row]] = {}


decode_effects = msgspec.msgpack.Decoder(Effects).decode
_decode_setting = msgspec.msgpack.Decoder(_Setting).decode


class _NotGiven(Exception):
    pass


class _Given(Catalog):
    def __init__(self, setting: _Setting) -> None:
        super().__init__([])
        self.ids = setting.ids
        self.shapes = {relation: shape_of(found) for relation, found in setting.shapes.items()}
        self.made: Shape | None = None

    def resolve(self, name: str) -> str:
        if name not in self.ids:
            raise _NotGiven
        return self.ids[name]

    def shape(self, relation: str, file: str = "") -> Shape:
        if relation not in self.shapes:
            raise _NotGiven
        return self.shapes[relation]

    def replace(self, relation: str, file: str, shape: Shape) -> None:
        self.made = shape


def shape_of(found: _Columns) -> Shape:
    seen = dict(found.seen)
    return Shape(found.columns, found.others, found.guessed, found.fields, seen, maps=found.maps)


def _columns(shape: Shape) -> _Columns:
    return _Columns(
        shape.columns, shape.others, shape.guessed, shape.fields, shape.seen, shape.maps
    )


def task_for(item: Placed, names: Names, catalog: Catalog) -> Task | None:
    """Return the task that binds `item` as things now stand, if it may be isolated."""
    script, head = item.script, item.statement
    if head.action != "create" or script.appends:
        return None
    ids = {name: names.resolve(script.temp_scope, name) for name in head.tables}
    shapes = {id: catalog.shape(id, script.file) for id in ids.values() if id}
    if any(shape.stars for shape in shapes.values()):
        return None
    given = {id: _columns(shape) for id, shape in shapes.items()}
    bare = replace(script, sql="")
    setting = _Setting(item.id, item.target, bare, head.digest, ids, given, item.functions)
    encoded = msgspec.msgpack.encode(setting)
    return Task(digest(encoded), encoded)


def key_of(rows: dict[str, bytes]) -> str:
    return digest(b"".join(name.encode() + lines for name, lines in rows.items()))


def bind_isolated(work: tuple[bytes, bytes]) -> tuple[bytes, dict[str, bytes]]:
    """From a task's setting and the packed statement, to its effects and its own facts."""
    setting = _decode_setting(work[0])
    catalog, shared = _Given(setting), Facts()
    recorder = Recorder(setting.id, setting.script, shared, catalog, catalog.resolve)
    recorder.functions = setting.functions
    writer = Writer(recorder, unpacked(work[1]), setting.target)
    try:
        writer.bind()
        if writer.open_scope:
            raise _NotGiven
    except _NotGiven:
        return msgspec.msgpack.encode(Effects()), {}
    seen = [
        (relation, name, certain)
        for relation, shape in catalog.shapes.items()
        for name, certain in shape.seen.items()
        if setting.shapes[relation].seen.get(name) != certain
    ]
    stars = [(star.relation, star.line, star.guessed) for star in recorder.star_readings]
    rows, made = recorder.own.packed(), _columns(catalog.made) if catalog.made else None
    effects = Effects(key_of(rows), made, seen, stars, shared.rows)
    return msgspec.msgpack.encode(effects), rows
