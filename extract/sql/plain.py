"""Plain SQL files."""

import re
from collections import Counter
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from ..files.workspace import Workspace
from ..inputs import Inputs, Script
from ..settings import Settings
from .script import guess_dialect

SUFFIXES = (
    ".sql",
    ".ddl",
    ".hql",
    ".psql",
    ".pgsql",
    ".tsql",
    ".bq",
    ".bql",
    ".pks",
    ".pkb",
    ".prc",
)
# A file with one of these names is known by its folders.
_GENERIC = re.compile(r"(query|view|select|main|model|script|sql|table|index|init|part\d*)")


def read(workspace: Workspace, settings: Settings, inputs: Inputs) -> None:
    files = [f for f in workspace.files if f.lower().endswith(SUFFIXES) and f not in inputs.claimed]
    texts = {file: text for file in files if (text := workspace.read(file, inputs.facts))}
    patterns = [
        (GitIgnoreSpec.from_lines([p]), dialect) for p, dialect in settings.dialects.items()
    ]
    chosen = {file: d for file in texts for spec, d in patterns if spec.match_file(file)}
    default = settings.dialect
    if default is None:
        # SQL beside a dbt project most likely runs on the same warehouse.
        models = Counter(script.dialect for script in inputs.scripts if script.is_model)
        others = (text for file, text in texts.items() if file not in chosen)
        default = models.most_common(1)[0][0] if models else guess_dialect(others)
    names = query_names(list(texts))
    for file, text in texts.items():
        inputs.scripts.append(Script(file, text, chosen.get(file, default), names[file]))


def query_names(files: list[str]) -> dict[str, str]:
    """Return what a bare SELECT in each file is called. Folders tell namesakes apart."""
    paths = {file: _path_parts(file) for file in files}
    sizes = {file: 2 if _is_generic(file) else 1 for file in files}
    while True:
        names = {file: ".".join(paths[file][-sizes[file] :]) for file in files}
        uses = Counter(names.values())
        clashing = [f for f in files if uses[names[f]] > 1 and sizes[f] < len(paths[f])]
        if not clashing:
            return names
        for file in clashing:
            sizes[file] += 1


def _is_generic(file: str) -> bool:
    path = PurePosixPath(file.lower())
    return len(path.parts) > 1 and bool(_GENERIC.fullmatch(path.stem))


def _path_parts(file: str) -> list[str]:
    path = PurePosixPath(file.lower())
    parts = [*path.parts[:-1], path.stem][: -1 if _is_generic(file) else None]
    return [part for part in parts if part != ".."]
