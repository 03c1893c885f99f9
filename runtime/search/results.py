"""What `search` and `query` return."""

from dataclasses import dataclass

from ..results import Explanation, Reach, Result, Route
from ..terms.results import Term


@dataclass(frozen=True, kw_only=True)
class Match(Result):
    # A term's is its name.
    id: str
    name: str
    # column, term, or a relation's kind.
    kind: str
    description: str | None
    # Only good for comparing the matches of one search.
    score: float
    # Where the words were found: name, term, relation, description or formula; or meaning.
    found_in: list[str]


@dataclass(frozen=True, kw_only=True)
class Search(Result):
    # Best first.
    matches: list[Match]
    # How many there are without the limit.
    total: int
    # Whether an embedding model took part in the ranking.
    by_meaning: bool
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class Reply(Search):
    """The matches for a question, and what it asks of the best one."""

    # explain, trace, impact, path or define.
    intent: str
    # The id of what the lineage is of; None when nothing matches.
    subject: str | None = None
    term: Term | None = None
    explanation: Explanation | None = None
    reach: Reach | None = None
    route: Route | None = None
