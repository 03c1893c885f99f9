"""The names in dbt code that the build did not render: disabled models, and branches not taken."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from ... import extraction
from ...building.freshness import Options, settings_for
from ...datalog.language.syntax import Row
from ...store import Store

_COMMENT = re.compile(r"\{#.*?#\}|/\*.*?\*/|--[^\n]*", re.DOTALL)
_REF = r"""\bref\s*\([^()]*?['"](\w+)['"]\s*(?:,\s*v[^()]*)?\)"""
_BRANCH = re.compile(r"\{%[-+]?\s*(if|elif|else|endif)\b.*?%\}", re.DOTALL)
_WORD = re.compile(r"\w+")
# As in `orders.{{ name }}`, which may be any column of `orders`.
_COMPUTED = re.compile(r"(\w+)\.\{\{")
_ANY = "*"
_BRANCHING = """
    SELECT file, list(DISTINCT p.line) FROM model_text JOIN writes ON relation = model
    JOIN statement s ON s.id = writes.statement JOIN scope c ON c.statement = s.id
    JOIN (SELECT scope, line FROM projection UNION SELECT scope, line FROM clause
        UNION SELECT scope, line FROM scope_input) p ON p.scope = c.id
    WHERE unrendered <> '' GROUP BY file"""
_COLUMNS = 'SELECT relation, a.name, c.name FROM alias a JOIN "column" c USING (relation)'


def facts(store: Store, inputs: Mapping[str, Sequence[Row]]) -> dict[str, list[Row]]:
    if not (store.path and store.rows("FROM dbt_model LIMIT 1")):
        return {}
    root = store.path.parents[1]
    workspace = extraction.workspace(root, settings_for(root, Options()))

    def code(file: str) -> str:
        text = workspace.read(file, extraction.facts.Facts()) or ""
        return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text).lower()

    # The words of the code that reads each model, by its dbt name.
    words: defaultdict[str, set[str]] = defaultdict(set)
    for file, lines in store.rows(_BRANCHING):
        text = code(file)
        _add(words, text, " ".join(_not_taken(text, lines)))
    known = store.values("SELECT file FROM declared UNION SELECT file FROM data_test")
    unread = {file for file in workspace.files if file.endswith(".sql")}.difference(known)
    disabled = {PurePosixPath(file).stem.lower(): code(file) for file in unread}
    pending = list(disabled)
    while pending:
        # A star may hand a column on to another disabled model.
        text = disabled[reader := pending.pop()]
        pending += _add(words, text, " ".join([text, *words[reader]])) & disabled.keys()
    columns = store.rows(_COLUMNS)
    used = [(id, name) for id, alias, name in columns if not words[alias].isdisjoint((name, _ANY))]
    return {"dormant_word": list(used)}


def _add(words: defaultdict[str, set[str]], text: str, dormant: str) -> set[str]:
    """Give the words of `dormant` to each model that `text` reads. Return those that gain one."""
    own = set(_WORD.findall(dormant))
    gaining = {name for name in re.findall(_REF, text) if not own <= words[name]}
    for name in gaining:
        words[name] |= own
    for alias in set(_COMPUTED.findall(dormant)):
        imported = rf"\b{alias}\s+as\s*\([^()]*?{_REF}|{_REF}[-\s}}]*(?:as\s+)?{alias}\b"
        for names in re.findall(imported, text):
            words["".join(names)].add(_ANY)
    return gaining


def _not_taken(text: str, rendered: Collection[int]) -> Iterator[str]:
    """Yield the stretches inside `{% if %}` on whose own lines nothing was rendered."""
    depth = start = 0
    for tag in _BRANCH.finditer(text):
        first, last = (text.count("\n", 0, at) + 1 for at in (start, tag.start()))
        if depth and not any(first < line < last for line in rendered):
            yield text[start : tag.start()]
        depth += (tag[1] == "if") - (tag[1] == "endif")
        start = tag.end()
