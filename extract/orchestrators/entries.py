"""Which Python files are worth evaluating, told from their bytes without parsing."""

import posixpath
import re
from contextlib import suppress

from pathspec import GitIgnoreSpec

from ..files.workspace import MAX_FILE_BYTES, Workspace

AIRFLOW, DAGSTER, SPARK = "airflow", "dagster", "spark"
# Any other Python file that a task starts.
SCRIPT = "script"
COMPONENT_FILES = ("defs.yaml", "defs.yml", "component.yaml")

_TEST = re.compile(r"(?:^|/)(?:(?:\w+_)?tests/|test_[^/]*\.py$|[^/]*_test\.py$|conftest\.py$)")
_DAGSTER = re.compile(rb"^\s*(?:from|import) dagster", re.MULTILINE)
_DAG_LIBRARY = re.compile(rb"^\s*(?:from|import) (?:cosmos|gusty|dagfactory)\b", re.MULTILINE)
_SPARK = re.compile(rb"spark[\s\\]*\.\s*(?:sql|table|read)|(?:sql|hive)_?context\.sql|sparksession")


def find_entries(workspace: Workspace, claimed: set[str]) -> dict[str, str]:
    """Return the tool that each file is for."""
    found = {}
    for file in workspace.files:
        if file.endswith((".py", ".ipynb")) and file not in claimed and not _TEST.search(file):
            with suppress(OSError), workspace.path(file).open("rb") as stream:
                # Without its zero bytes, UTF-16 reads like ASCII.
                if tool := _tool(file, stream.read(MAX_FILE_BYTES).replace(b"\0", b"")):
                    found[file] = tool
    ignores: dict[str, list[str]] = {}
    return {
        file: tool
        for file, tool in found.items()
        if tool != AIRFLOW or not _is_ignored(workspace, file, ignores)
    }


def _tool(file: str, data: bytes) -> str:
    code = data.lower().lstrip(b"\xef\xbb\xbf\xff\xfe")
    if file.endswith(".py"):
        if b"dagster" in code and _DAGSTER.search(code):
            return DAGSTER
        # Airflow's own test for a file that may hold DAGs.
        if b"airflow" in code and (b"dag" in code or b"asset" in code):
            is_job = b"sparksession" in code and not re.search(rb"(?:from|import) airflow", code)
            return SPARK if is_job else AIRFLOW
        if (b"cosmos" in code or b"gusty" in code or b"dagfactory" in code) and _DAG_LIBRARY.search(
            code
        ):
            return AIRFLOW
    return SPARK if _is_spark(code) else ""


def _is_spark(code: bytes) -> bool:
    if b"pyspark" in code or b"@dlt.table" in code or b"@dlt.view" in code:
        return True
    if b"databricks" in code and (b"%sql" in code or b"notebook source" in code):
        return True
    return (b"spark" in code or b"context.sql" in code) and bool(_SPARK.search(code))


def _is_ignored(workspace: Workspace, file: str, ignores: dict[str, list[str]]) -> bool:
    """`.airflowignore` holds regular expressions in Airflow 2, and globs in Airflow 3."""
    import regex

    folder = file
    while folder:
        folder = posixpath.dirname(folder)
        if folder not in ignores:
            ignores[folder] = []
            with suppress(OSError):
                path = workspace.path(posixpath.join(folder, ".airflowignore"))
                lines = path.read_text("utf-8-sig", errors="replace").splitlines()
                ignores[folder] = [text for line in lines if (text := line.split("#")[0].strip())]
        inside = file.removeprefix(f"{folder}/")
        with suppress(ValueError):
            if ignores[folder] and GitIgnoreSpec.from_lines(ignores[folder]).match_file(inside):
                return True
        for pattern in ignores[folder]:
            with suppress(regex.error, TimeoutError):
                if not re.search(r"\{,?\d", pattern) and regex.search(pattern, inside, timeout=0.1):
                    return True
    return False
