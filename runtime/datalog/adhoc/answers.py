"""What a program gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from duckdb import DuckDBPyConnection

from ...text import counted
from ..errors import did_you_mean
from ..language.syntax import Declaration, Place, Row, Value

Want = Literal["column", "relation", "any"]


class Store(Protocol):
    """The part of a built project that queries use."""

    @property
    def connection(self) -> DuckDBPyConnection: ...

    def resolve(self, name: str, want: Want, /) -> str: ...

    def short(self, id: str, /) -> str: ...

    def supplied(self, relation: str, /) -> Sequence[Row]: ...


@dataclass(frozen=True, eq=False)
class Proof:
    """One step of a proof. Steps are shared between proofs, so they compare by identity.

    A `fact` was extracted, written in the program or read from a file; a `rule` follows from the
    steps under `because`; `absent` is a negation, with None for each `_`; an `aggregate` has its
    result in `row` and the first rows it folded under `because`.
    """

    kind: Literal["fact", "rule", "absent", "aggregate"]
    relation: str
    row: tuple[Value | None, ...]
    text: str
    file: str | None = None
    line: int | None = None
    because: tuple["Proof", ...] = ()
    # Whether `file` is the program or its input, rather than a file of the repository.
    in_program: bool = False

    def steps(self) -> list[tuple[int, "Proof"]]:
        """This step and all under it, in reading order, each with its depth. What supports a
        step is listed only the first time."""
        listed, seen, pending = [], set(), [(0, self)]
        while pending:
            depth, step = pending.pop()
            listed.append((depth, step))
            if step not in seen:
                seen.add(step)
                pending += [(depth + 1, each) for each in reversed(step.because)]
        return listed

    def lines(self) -> list[str]:
        """The proof as indented text."""
        return [
            "  " * depth + step.text + (f"  ({step.place})" if step.place else "")
            for depth, step in self.steps()
        ]

    def to_json(self) -> list[dict[str, object]]:
        keys = ("kind", "relation", "row", "text", "file", "line")
        return [
            {"depth": depth, **{key: getattr(step, key) for key in keys}}
            for depth, step in self.steps()
        ]

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file or ""


@dataclass
class Table:
    """An output relation. `rows` are sorted and hold ids; `proofs` has those asked for."""

    name: str
    columns: list[str]
    kinds: list[str]
    rows: list[Row]
    doc: str = ""
    tags: dict[str, str] = field(default_factory=dict)
    # Where the relation is declared, or first defined.
    file: str = ""
    line: int = 0
    # The positions that hold names of columns or relations.
    named: frozenset[int] = frozenset()
    proofs: dict[Row, Proof] = field(default_factory=dict)


class Unmatched(NamedTuple):
    """A `word` that a program looks for, where this build has only the `known` ones."""

    place: Place
    relation: str
    attribute: str
    word: str
    known: list[str]

    @property
    def sentence(self) -> str:
        absent = f'No row of `{self.relation}` has "{self.word}" as its `{self.attribute}`.'
        return absent + did_you_mean(self.word, self.known)

    def __str__(self) -> str:
        return f"{self.place.file}:{self.place.line}: {self.sentence}"


class Anchor(NamedTuple):
    """A program reads the lineage that leads from `sources` to `targets`. None is anywhere."""

    sources: frozenset[str] | None = None
    targets: frozenset[str] | None = None
    values_only: bool = False


@dataclass
class Answer:
    tables: dict[str, Table]
    # Doubts that the user should hear of, such as a constant that matches nothing.
    notes: list[str] = field(default_factory=list)
    # The library relations that the program's own rules read, and the ids its names resolved to.
    reads: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()
    # None when the program needed no build.
    store: Store | None = None
    relations: Mapping[str, Declaration] = field(default_factory=dict)
    unmatched: list[Unmatched] = field(default_factory=list)
    # The parts of the lineage that an assertion rests on. By default, all of it.
    anchors: list[Anchor] = field(default_factory=lambda: [Anchor()])

    @property
    def caveats(self) -> list[str]:
        """That the build has gaps, if the answer rests on it and does not ask about them."""
        if not self.store or self.reads <= {"gap", "warning", "coverage"}:
            return []
        with self.store.connection.cursor() as cursor:
            ((gaps,),) = cursor.execute("SELECT count(*) FROM gap").fetchall()
        advice = "`konstruct list gaps` shows them."
        return [f"Rows may be missing: the build has {counted(gaps, 'gap')}. {advice}"] * bool(gaps)
