"""`query`: what a question asks for, and about what."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from .finder import MAX_CHARACTERS, Embeddings
from .results import Match, Reply
from .words import words

if TYPE_CHECKING:
    from ..project import Project

_THINGS = r"(?:what|which|who)(?: (?:else|other|\w+s))?"
_CHANGE = r"(?:chang|dropp?|renam|remov|delet|alter|edit|modif)(?:e|es|ed|ing|s|y|ies)?"
_MADE = r"(?:calculated?|computed?|derived?|worked out|determined?|built|made|measured?)"
_REACHES = (
    r"(?:reach|get (?:in)?to|flow (?:in)?to|end up in|feed(?: into)?|(?:relate|connect)(?:e?d)? to)"
)
_GOES = r"(?:affect|feed(?: into)?|impact|go(?: to)?|end up(?: in)?|flow(?: into| to)?)"
_FROM = r"(?:comes? from|originates?|sourced(?: from)?|from)"
_ROUTE = r"(?:path|route|way|lineage|connection|link)"
# The first that fits wins. Its groups are what the question is about.
_FORMS = [
    (intent, re.compile(pattern, re.IGNORECASE))
    for intent, pattern in (
        ("impact", rf"(?:what|where) (?:does|do) (.+) {_GOES}"),
        ("path", rf".*\b{_ROUTE} (?:from|between) (.+?) (?:to|and) (.+)"),
        ("path", rf"(?:how )?(?:does|do|is|are|can) (.+?) (?:{_REACHES}|affect) (.+)"),
        ("path", r"how (?:are|do) (.+?) and (.+?) (?:related?|connect(?:ed)?|linked)"),
        ("impact", rf".*\b(?:if|when|can) (?:i|we|you|someone) (?:safely )?{_CHANGE} (.+)"),
        ("impact", rf".*\b(?:if|when) (.+?) (?:is |are |was |gets )?{_CHANGE}"),
        ("impact", rf".*\b(?:impact|effects?|downstream) (?:of|from) (?:{_CHANGE} )?(.+)"),
        (
            "trace",
            rf"{_THINGS} (?:does|do|is|are) (.+?) (?:depend on|use|read|based on|{_MADE} from)",
        ),
        ("trace", rf".*?\b(?:does|do|is|are) (.+?) {_FROM}"),
        (
            "impact",
            rf"{_THINGS} (?:depends? on|uses?|reads?|rel(?:y|ies) on|(?:is|are) affected by) (.+)",
        ),
        ("impact", r"(?:where )?(?:is|are) (.+?) (?:used|read|needed)(?: anywhere)?"),
        ("trace", rf"{_THINGS} (?:feeds?(?: into)?|affects?|goes into|flows? into) (.+)"),
        ("trace", r".*\b(?:upstream|sources?|origins?|lineage|inputs?) (?:of|for) (.+)"),
        ("explain", rf"how (?:is|are|was) (.+?) (?:{_MADE}|defined)"),
        ("explain", rf"how (?:do|does|to) (?:(?:we|i|you) )?{_MADE} (.+)"),
        ("explain", r"(?:.*\b(?:formula|calculation|logic) (?:of|for|behind)|explain) (.+)"),
        ("define", r"what (?:does|do) (.+?) mean"),
        (
            "define",
            r"(?:define|.*\b(?:definition|meaning|owner) of|who owns|what do we mean by) (.+)",
        ),
    )
]


def read_question(question: str) -> tuple[str, list[str]]:
    """Return the intent, and the words for each thing that it is about."""
    text = " ".join(question.split()).strip("?.! ")
    for intent, form in _FORMS if len(text) <= MAX_CHARACTERS else ():
        if (found := form.fullmatch(text)) and all(map(words, found.groups())):
            return intent, list(found.groups())
    return "explain", [text]


def query(project: Project, question: str, limit: int | None, embeddings: Embeddings) -> Reply:
    intent, subjects = read_question(question)
    first, *others = (project.search(each, limit=limit, embeddings=embeddings) for each in subjects)
    reply = Reply(**vars(first), intent=intent)
    if not first.matches:
        return reply
    best = first.matches[0]
    term = project.define(best.id) if best.kind == "term" else None
    subject = _subject(project, best)
    if not term and best.kind == "column":
        bound = next((each for each in project.terms() if best.id in each.columns), None)
        term = bound and project.define(bound.name)
    reply = replace(reply, term=term, subject=subject)
    if subject is None or (intent == "define" and term):
        return reply
    if intent == "path":
        other = _subject(project, others[0].matches[0]) if others[0].matches else None
        if other is None:
            return replace(reply, notes=[*reply.notes, f"Nothing matches '{subjects[1]}'."])
        return replace(reply, route=project.path(subject, other))
    if intent == "impact":
        return replace(reply, reach=project.impact(subject))
    if intent == "trace" or best.kind not in ("column", "term"):
        return replace(reply, intent="trace", reach=project.trace(subject))
    return replace(reply, intent="explain", explanation=project.explain(subject, english=True))


def _subject(project: Project, match: Match) -> str | None:
    """Return the id of a column or relation: for a term, the column that holds it."""
    if match.kind != "term":
        return match.id
    return next(iter(project.define(match.id).columns), None)
