"""Selections of dbt nodes or of assets, in the one form that the rules resolve."""

import re
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from ..python.text import TooMuch
from ..work.memo import fingerprint
from .survey import Survey

MAX_TERMS = 2000
ANY_DEPTH = -1


class Criterion(NamedTuple):
    graph: str
    method: str
    text: str = ""
    is_pattern: bool = False
    # Pairs of a way (parents, children or family) and a depth.
    reach: tuple[tuple[str, int], ...] = ()


class Term(NamedTuple):
    """What fits all of `parts`, and not all of any veto."""

    parts: tuple[Criterion, ...]
    vetoes: tuple[tuple[Criterion, ...], ...] = ()


@dataclass(frozen=True)
class Selection:
    """A union of terms. Rules cannot negate at any depth, so nesting is multiplied out here."""

    terms: tuple[Term, ...] = ()

    @classmethod
    def of(cls, *criteria: Criterion) -> "Selection":
        return cls(tuple(Term((criterion,)) for criterion in criteria))

    def __post_init__(self) -> None:
        if len(self.terms) > MAX_TERMS:
            raise TooMuch(f"a selection has more than the limit of {MAX_TERMS:,} terms")

    def __or__(self, other: "Selection") -> "Selection":
        return Selection(self.terms + other.terms)

    def __and__(self, other: "Selection") -> "Selection":
        pairs = product(self.terms, other.terms)
        return Selection(tuple(Term(a.parts + b.parts, a.vetoes + b.vetoes) for a, b in pairs))

    def __sub__(self, other: "Selection") -> "Selection":
        left = self
        for removed in other.terms:
            # A node stays if it misses the term's parts, or if the term vetoes it.
            missing = Selection(
                tuple(Term(t.parts, (*t.vetoes, removed.parts)) for t in left.terms)
            )
            left = missing | (left & Selection(tuple(Term(veto) for veto in removed.vetoes)))
        return left

    def record(self, survey: Survey, owner: object = None) -> str:
        """Return its id, which equal selections share unless they have other owners."""

        def conjunction(parts: tuple[Criterion, ...], *identity: object) -> str:
            term = _id(parts, *identity)
            for part in parts:
                survey.add("term_part", term, id := _id(part))
                survey.add(
                    "criterion", id, part.graph, part.method, part.text, int(part.is_pattern)
                )
                for way, depth in part.reach:
                    survey.add("criterion_reach", id, way, depth)
            return term

        selection = _id(self, owner)
        for parts, vetoes in self.terms:
            survey.add("selection_term", selection, term := conjunction(parts, vetoes))
            for veto in vetoes:
                survey.add("term_veto", term, conjunction(veto))
        return selection


def _id(*parts: object) -> str:
    return fingerprint(*parts)[:16]


def globbing(graph: str, method: str, glob: str, is_path: bool = False) -> Criterion:
    """Return a criterion for a text that may have wildcards. In a path, `*` stops at a slash."""
    if not re.search(r"[*?\[]", glob):
        return Criterion(graph, method, glob)

    def translated(found: re.Match[str]) -> str:
        part, any_one = found[0], "[^/]" if is_path else "."
        if part.startswith("**") and is_path:
            return "(.*/)?" if part.endswith("/") else ".*"
        if part[0] == "[" and len(part) > 1:
            return part.replace("[!", "[^")
        if part[0] == "*":
            return f"{any_one}*" + "/" * part.endswith("/")
        return any_one if part == "?" else f"\\{part}"

    special = r"\*+/?|\[!?(?:a-z|A-Z|[0-9]-[0-9]|[a-z]-[a-z]|\w)+\]|[?.+^$|(){}\[\]\\]"
    return Criterion(graph, method, re.sub(special, translated, glob, flags=re.ASCII), True)
