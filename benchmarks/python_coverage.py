"""Print how many of the Python calls that carry SQL give lineage, as a Markdown table.

    python benchmarks/python_coverage.py REPOSITORY[:FOLDER]... [--list]

Calls are counted from the syntax alone, in the files of FOLDER that are not tests: every call
with `sql=`, and every call of `sql`, `execute` or a hook's query method with an argument.
With no FOLDER, only files that mention Airflow, Dagster, Spark or DuckDB count.
The share leaves out SQL that names no table, such as USE or CREATE SCHEMA.
Each repository is also built where it is.
"""

import argparse
import ast
import re
from collections import Counter, defaultdict
from pathlib import Path

from konstruct import Project
from konstruct.extract import dbt
from konstruct.extract.facts import Facts
from konstruct.extract.files.workspace import Workspace
from konstruct.extract.inputs import Inputs
from konstruct.extract.orchestrators.entries import find_entries
from konstruct.extract.orchestrators.scripts import dialects_of
from konstruct.extract.orchestrators.sql_text import mentions, sole_call
from konstruct.extract.orchestrators.surveying.schedule import survey_all
from konstruct.extract.python.files import Files
from konstruct.extract.settings import read_settings
from konstruct.extract.sql.outline import outline

METHODS = {"sql", "execute", "executemany", "get_records", "get_first", "get_pandas_df"}
OUTCOMES = ("lineage", "no table", "warning", "silent")


def carries_sql(call: ast.Call) -> bool:
    name = getattr(call.func, "attr", "")
    is_hook = name == "run" and "hook" in ast.unparse(call.func).lower()
    is_operator = [ast.unparse(argument) for argument in call.args] == ["context"]
    takes_it = bool(call.args) and (name in METHODS or is_hook) and not is_operator
    return takes_it or any(keyword.arg == "sql" for keyword in call.keywords)


def calls(workspace: Workspace, folder: str) -> list[tuple[str, int]]:
    files = Files(workspace, Facts())
    return sorted(
        (file, node.func.end_lineno or node.lineno)
        for file in workspace.files
        if file.startswith(folder) and file.endswith((".py", ".ipynb"))
        if not re.search(r"tests/|(^|/)(test_|conftest)", file)
        if folder or re.search(r"airflow|dagster|spark|duckdb", files.text(file) or "", re.I)
        for statement in files.tree(file)[0]
        for node in ast.walk(statement)
        if isinstance(node, ast.Call) and carries_sql(node)
    )


def outcomes(workspace: Workspace, project: Project) -> dict[tuple[str, int], str]:
    """A call gives lineage if all its SQL parses and names a table, or a routine that does."""
    routines = {
        name.rpartition(".")[2]
        for table in ("in_routine", "routine_names")
        for name in project.table(table).routine
    }
    with_gaps = {gap.file for gap in project.gaps() if gap.file.endswith(".sql")}
    doubtful = " ".join(workspace.read(file, Facts()) or "" for file in with_gaps).lower()
    settings, inputs = read_settings(workspace.root), Inputs()
    dbt.read(workspace, settings, inputs)
    surveys = survey_all(
        find_entries(workspace, inputs.claimed), workspace, settings.variables, inputs
    )
    sent = [sql for findings in surveys for sql in findings.sql]
    seen = defaultdict(set)
    for gap in project.gaps():
        seen[gap.file, gap.line].add("gap")
    for sql, dialect in zip(sent, dialects_of(sent, settings, inputs), strict=True):
        found = outline(sql.text, dialect, False)
        names = [name for s in found.statements for name in (s.target, *s.tables) if name]
        is_named = any(re.sub(r"\{\w*\}", "", name.rpartition(".")[2]) for name in names)
        is_named |= any(
            role == "writes" or name.lower().rpartition(".")[2].strip('"') in routines
            for role, name in mentions(sql.text)
        )
        outcome = "lineage" if is_named else "warning" if sql.doubts else "no table"
        if not is_named and (called := sole_call(sql.text)):
            # A routine that is all dynamic SQL has the warning in its own file.
            header = rf"(?:function|procedure)\s+{re.escape(called)}\b"
            is_reported = "gap" in seen[sql.calls[0]] or re.search(header, doubtful)
            outcome = "warning" if is_reported else "silent"
        for place in sql.calls:
            seen[place].add("failed" if found.problems else outcome)
    ranked = [
        ("failed", "warning"),
        ("lineage", "lineage"),
        ("warning", "warning"),
        ("silent", "silent"),
        ("no table", "no table"),
        ("gap", "warning"),
    ]
    return {place: next(b for a, b in ranked if a in kinds) for place, kinds in seen.items()}


def measure(argument: str, show: bool) -> Counter[str]:
    path, _, folder = argument.partition(":")
    root = Path(path).resolve()
    project, workspace = Project(root), Workspace(root)
    found = outcomes(workspace, project)
    results = [(place, found.get(place, "silent")) for place in calls(workspace, folder)]
    counts = Counter(outcome for _, outcome in results)
    counts["tasks"] = len(project.table("task"))
    counts["building"] = project.table("runs").task.nunique()
    print(row(root.name, counts), flush=True)
    for (file, line), outcome in results:
        if show and outcome != "lineage":
            print(f"    {outcome:8} {file}:{line}")
    return counts


def row(name: str, counts: Counter[str]) -> str:
    total = sum(counts[outcome] for outcome in OUTCOMES)
    possible = total - counts["no table"]
    share = f"{counts['lineage'] / possible:.1%}" if possible else ""
    cells = [counts["tasks"], counts["building"], total, *(counts[o] for o in OUTCOMES), share]
    return f"| {name} | {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--list", action="store_true", help="list the calls without lineage")
    arguments = parser.parse_args()
    print("| Repository | Tasks | Building | Calls |", end=" ")
    print(" | ".join(outcome.capitalize() for outcome in OUTCOMES), "| Share |")
    print("|---|" + "--:|" * 8)
    total = sum((measure(name, arguments.list) for name in arguments.repositories), Counter())
    print(row("All", total))


if __name__ == "__main__":
    main()
