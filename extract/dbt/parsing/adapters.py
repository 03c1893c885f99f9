"""dbt's adapters, and how to tell a project's when it has no profile."""

import posixpath
import re
from collections import Counter

from ...facts import Facts
from ...files.workspace import Workspace
from ...settings import DIALECTS
from ..project import Project

# Adapters that are not named as sqlglot names their dialect.
_DIALECTS = {
    "alloydb": "postgres",
    "glue": "spark",
    "greenplum": "postgres",
    "fabricspark": "spark",
    "impala": "hive",
    "mariadb": "mysql",
    "singlestore": "mysql",
    "sqlserver": "tsql",
    "synapse": "tsql",
    "tidb": "mysql",
    "timescaledb": "postgres",
    "vertica": "postgres",
}
_NAMES = "|".join(sorted({*DIALECTS, *_DIALECTS}, key=lambda name: (-len(name), name)))
_REQUIREMENT = re.compile(rf"\bdbt[-_]({_NAMES})\b")
_LINTER_DIALECT = re.compile(rf"^\s*dialect\s*=\s*['\"]?({_NAMES})\b", re.MULTILINE)
_CLUES = {
    ".sqlfluff": _LINTER_DIALECT,
    **dict.fromkeys(("requirements.txt", "pyproject.toml", "Pipfile", "setup.py"), _REQUIREMENT),
    **dict.fromkeys(("Dockerfile", "meltano.yml", "environment.yml"), _REQUIREMENT),
}
# Syntax and settings that mostly one warehouse has.
_TELLS = {
    "snowflake": r"lateral\s+flatten|\biff\(|timestamp_[nl]tz|\w:\w+::|object_construct|transient",
    "bigquery": r"safe_cast\(.* as |\b(?:int|float)64\b|timestamp_(?:diff|trunc)\(|`[\w-]+\.\w+\.",
    "trino": r"unnest\(.*\)\s+(?:as\s+)?\w+\s*\(|\bvarbinary|\buint256\b|approx_distinct",
    "databricks": r"lateral\s+view|file_format|collect_(?:list|set)\(|liquid_clustered",
    "redshift": r"\b(?:dist|sort)(?:key)?\s*=|json_extract_path_text|\bgetdate\(",
    "duckdb": r"read_(?:csv|parquet|json)|external_location|\blist_\w+\(|\bstrftime\(",
    "postgres": r"distinct\s+on\b|\bjsonb|->>|\bindexes\s*=",
    "clickhouse": r"mergetree|\bto(?:startof\w+|uint\d+)\(",
    "tsql": r"\bnvarchar\b|\bdatetime2\b|select\s+top\s|cross\s+apply",
}
_SAMPLE_FILES = 300
_SAMPLE_CHARACTERS = 20_000


def dialect_of(adapter: str) -> str:
    return _DIALECTS.get(adapter, adapter)


def infer_adapter(project: Project, workspace: Workspace, facts: Facts) -> tuple[str, str]:
    """Return the adapter and the evidence for it: tooling, then settings, then the SQL itself."""
    folder = project.root.folder
    folders = [folder]
    while folder not in (".", "/") and posixpath.basename(folder) != "..":
        folders.append(folder := posixpath.dirname(folder) or ".")
    for folder in folders:
        for name, pattern in _CLUES.items():
            file = posixpath.normpath(f"{folder}/{name}")
            found = set(pattern.findall(workspace.read(file, Facts()) or ""))
            if len(found) == 1:
                return found.pop(), file
    if dialect := project.settings.dialect:
        return dialect, "the dialect setting"
    models = [file for package in project.packages for file, _ in package.files.get("model", ())]
    models = [file for file in models if file.endswith(".sql")]
    votes: Counter[str] = Counter()
    for file in models[:: 1 + len(models) // _SAMPLE_FILES]:
        text = (workspace.read(file, facts) or "")[:_SAMPLE_CHARACTERS].lower()
        votes.update(adapter for adapter, tell in _TELLS.items() if re.search(tell, text))
    if votes:
        return votes.most_common(1)[0][0], "a guess from the models' SQL"
    return "", "nothing says"
