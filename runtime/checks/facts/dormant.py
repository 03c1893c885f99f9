"""The names in dbt code that the build did not render: disabled models, and branches not taken."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from ... import extraction
from ...datalog.language.syntax import Row
from ...freshness import Options, settings_for
from ...store import Store

_COMMENT = re.compile(r"\{#.*?#\}|/\*.*?\*/|--[^\n]*", re.DOTALL)
_REF = re.compile(r"""\bref\s*\([^()]*?['"](\w+)['"]\s*(?:,\s*v[^()]*)?\)""")
_IF = re.compile(r"(\{%[-+]?\s*(?:end)?if\b.*?%\})", re.DOTALL)
_WORD = re.compile(r"\w+")
_MODELS = """SELECT file, relation, unrendered <> '' FROM declared
    JOIN model_text ON model = relation WHERE kind IN ('model', 'snapshot')"""


def facts(store: Store, inputs: Mapping[str, Sequence[Row]]) -> dict[str, list[Row]]:
    models = store.rows(_MODELS)
    if not (store.path and models):
        return {}
    root = store.path.parents[1]
    workspace = extraction.workspace(root, settings_for(root, Options()))

    def code(file: str) -> str:
        return _COMMENT.sub("", workspace.read(file, extraction.facts.Facts()) or "").lower()

    # The words of the code that reads each model, by its dbt name.
    words: defaultdict[str, set[str]] = defaultdict(set)
    for file in {file for file, _, has_unrendered in models if has_unrendered}:
        text = code(file)
        for name in _REF.findall(text):
            words[name].update(_WORD.findall(_conditional(text)))
    known = store.values("SELECT file FROM declared UNION SELECT file FROM data_test")
    unread = {file for file in workspace.files if file.endswith(".sql")}.difference(known)
    disabled = {PurePosixPath(file).stem.lower(): code(file) for file in unread}
    pending = list(disabled)
    while pending:
        reader = pending.pop()
        # A star may hand a column on to another disabled model.
        own = {*_WORD.findall(disabled[reader]), *words[reader]}
        for name in _REF.findall(disabled[reader]):
            pending += [name] * (name in disabled and not own <= words[name])
            words[name] |= own
    columns = store.rows(
        'SELECT relation, a.name, c.name FROM alias a JOIN "column" c USING (relation)'
    )
    return {"dormant_word": [(id, name) for id, alias, name in columns if name in words[alias]]}


def _conditional(text: str) -> str:
    """Return what stands inside `{% if %}` blocks."""
    depth, kept = 0, []
    for at, piece in enumerate(_IF.split(text)):
        if at % 2:
            depth += -1 if "endif" in piece else 1
        elif depth:
            kept.append(piece)
    return " ".join(kept)
