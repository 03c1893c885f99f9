"""What can be told of a string before it is parsed: whether it is SQL, and what its holes hide."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..python.text import HOLE, hole, like, shown

_LEADING = r"(?:\s|\(|--[^\n]*+|#[^\n]*+|/\*.*?\*/|\{#.*?#\}|\{%.*?%\})*+"
_STATEMENTS = (
    r"select|with|insert|update|delete|merge|create|drop|alter|truncate|copy|call|exec|execute|"
    r"refresh|begin|declare|do|use|set|grant|revoke|unload|load|replace|analyze|vacuum|optimize|"
    r"comment|show|describe|cache|uncache|msck|commit|rollback|lock|from|values|export|put|attach|"
    r"install|pragma|if"
)
_SQL = re.compile(rf"{_LEADING}(?:{_STATEMENTS})(?:[\s(*;]|$)", re.IGNORECASE | re.DOTALL)
_QUERY = re.compile(rf"{_LEADING}(?:select|with|from|values)\b", re.IGNORECASE | re.DOTALL)
USE = re.compile(
    r"\s*use\s+(?:(?P<kind>catalog|schema|database|role|warehouse)\s+)?[^\s;]+[\s;]*", re.IGNORECASE
)
_TEMPORARY = re.compile(
    r'\b(?:temp|temporary|volatile)\s+(?:table|view)\s+(?:if\s+not\s+exists\s+)?["`]?([\w${}]*)'
    r"|(#\w+)",
    re.IGNORECASE,
)

_NOISE = re.compile(r"--[^\n]*|/\*.*?\*/|'(?:[^'\\]|\\.)*+'", re.DOTALL)
_NAME = r'[\w.$"`\ue000\ue001-]+'
_MENTIONS = (
    ("calls", re.compile(rf"\b(?:select|call|from|perform)\s+({_NAME})\s*\(", re.IGNORECASE)),
    ("calls", re.compile(r"\bexec(?:ute)?\s+([\w.\[\]]+)", re.IGNORECASE)),
    (
        "writes",
        re.compile(rf"\brefresh\s+materialized\s+view\s+(?:concurrently\s+)?({_NAME})", re.I),
    ),
)
_HOLE = "\ue000[^\ue001]*\ue001"
_TABLE = re.compile(
    r"\b(?:from|join|into|update|table|view|exists|using|truncate|stream\()"
    rf"\s*(?:table\s+)?({_NAME})",
    re.IGNORECASE,
)
_COLUMNS = re.compile(rf"(?:\bselect(?:\s+distinct)?|,)\s*({_HOLE})\s*(?=,|\bfrom\b)", re.I)
_CLAUSE = re.compile(
    rf"\b(?:where|and|or|on|by|having|set)\s+({_HOLE})"
    r"\s*(?=$|[;)]|(?:and|or|group|order|limit|where|union|when)\b)",
    re.IGNORECASE,
)
_CREATED = re.compile(
    rf"(\bcreate\s[\w\s]{{0,30}}table\s+(?:if\s+not\s+exists\s+)?{_NAME})\s*(\((?:[^()]|\([^()]*\))*+\))",
    re.IGNORECASE,
)
_DEFINED = re.compile(rf'[(,]\s*["`]?({_HOLE})')
# A name with no schema after SELECT is more likely a function of the database's own.
_SOLE_CALL = re.compile(
    r'\s*(?:call\s+|exec(?:ute)?\s+|select\s+(?=[\w"]+\.))([\w."{}]+)\s*(\([^;]*\)|(?<=\s)@[^;]*|)[\s;]*',
    re.IGNORECASE,
)
_PROBE = re.compile(r"\s*select\s+\*\s+from\s+([^\s;()]+)\s+limit\s+[01][\s;]*", re.IGNORECASE)
_SECRET = re.compile(
    r"(\b(?:password|identified\s+by|credentials|\w*secret\w*|\w*key_id|\w+_token|master_key)"
    r"\s*(?:=>?\s*)?)'[^'\n]*'",
    re.IGNORECASE,
)
_URL_SECRET = re.compile(r"(?<=://)[^\s/@:']+:[^\s/@']+@")


def is_sql(text: str) -> bool:
    return bool(_SQL.match(text))


def is_query(text: str) -> bool:
    return bool(_QUERY.match(text))


def mentions(text: str) -> Iterator[tuple[str, str]]:
    """Yield the routines that `text` may call, and the views that it refreshes."""
    code = _NOISE.sub(" ", text)
    for role, pattern in _MENTIONS:
        yield from ((role, name) for name in pattern.findall(code))


class Settled(NamedTuple):
    text: str
    # A reason for each hole that hides lineage.
    doubts: list[str]
    hides_columns: bool


def settled(text: str, owner: str) -> Settled:
    """Tell what the holes of `text` hide. One in a string, a value or a schema hides nothing."""
    if not HOLE.search(text):
        return Settled(text, [], False)
    code = _NOISE.sub("''", text)
    last_parts = (name.rpartition(".")[2].strip('`"') for name in _TABLE.findall(code))
    tables = [name for name in last_parts if re.fullmatch(f"(?:{_HOLE})+", name)]
    columns = [found[1] for found in _COLUMNS.finditer(code) if _is_selected(code, found.start(1))]
    has_between = re.search(r"\bbetween\b", code, re.IGNORECASE)
    clauses = [
        found[1]
        for found in _CLAUSE.finditer(code)
        if not (has_between and found[0].lower().startswith("and"))
    ]
    changed = text
    if (created := _CREATED.search(text)) and (defined := _DEFINED.findall(created[2])):
        columns += defined
        changed = text[: created.end(1)] + text[created.end() :]
    # Two jobs that both say `{table}` do not mean the same one.
    short = owner if len(owner) <= 18 else re.sub(r"^[^\W_]*[\W_]", "", owner[-19:])
    for name in dict.fromkeys(tables):
        changed = changed.replace(name, hole(f"{short} {shown(name)}"))
    reasons = [
        *(f"the table {shown(name)} is named at run time" for name in tables),
        *(f"{shown(name)} may stand for columns" for name in columns),
        *(f"{shown(name)} stands for a clause" for name in clauses),
    ]
    return Settled(like(text, changed), list(dict.fromkeys(reasons)), bool(columns))


def without_values(text: str) -> str:
    """Return what is left of shown SQL without its strings, numbers and placeholders."""
    return re.sub(r"\{\w*\}|\b\d+(?:\.\d+)?\b", "''", _NOISE.sub("''", text))


def temps(text: str) -> set[str]:
    """Return the temp tables that shown SQL makes."""
    return {"".join(names).lower() for names in _TEMPORARY.findall(text)}


def tables(text: str) -> list[str]:
    return [re.sub('["`]', "", name).lower() for name in _TABLE.findall(_NOISE.sub("''", text))]


def sole_call(text: str) -> str:
    """Return the routine that `text` calls, if that is all it does."""
    found = _SOLE_CALL.fullmatch(_NOISE.sub(" ", text))
    is_alone = found and not re.search(r"\b(?:from|select)\b", found[2], re.IGNORECASE)
    return found[1].replace('"', "").lower() if found and is_alone else ""


def probed(text: str) -> str:
    """Return the table that `text` takes one row of, to see that it can be read."""
    found = _PROBE.fullmatch(text)
    return found[1] if found else ""


def _is_selected(code: str, at: int) -> bool:
    before = code[max(at - 5000, 0) : at].lower()
    _, found, since = before.rpartition("select")
    return (
        bool(found) and since.count("(") == since.count(")") and not re.search(r"\bfrom\b", since)
    )


def without_secrets(text: str) -> str:
    """Evaluated SQL is cached, so credentials that are written into it are taken out."""
    return _URL_SECRET.sub("", _SECRET.sub(r"\1'***'", text))
