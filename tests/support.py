"""Helpers for the tests of the binder, of `explain` and of the commands."""

import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import duckdb
from click.testing import CliRunner
from konstruct import Project, cli
from konstruct.viewer import document

ROOT = Path(__file__).parent.parent


def write(root, files):
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def example(folder):
    ignored = shutil.ignore_patterns("konstruct-out")
    return shutil.copytree(ROOT / "examples/shop", folder / "shop", ignore=ignored)


def konstruct(folder, *arguments):
    command = [sys.executable, "-m", "konstruct", "-C", str(folder), *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def printed(folder, *arguments):
    """Return the output of a command that succeeds, without the cost of a process."""
    result = CliRunner().invoke(cli.konstruct, ["-C", str(folder), *arguments])
    assert result.exit_code == 0, result.output
    return result.stdout


def contents(root):
    """Return all that a build wrote: each table's rows, and each file's bytes."""
    out = root / "konstruct-out"
    with duckdb.connect(out / "facts.duckdb", read_only=True) as store:
        names = store.execute("SELECT table_name FROM duckdb_tables()").fetchall()
        tables = {
            name: store.execute(f'FROM "{name}" ORDER BY ALL').fetchall()
            for (name,) in names
            if name != "konstruct_digests"
        }
    files = {name: (out / name).read_bytes() for name in ("graph.json", "REPORT.md")}
    # The page also has the folder's name, and the formulas that a command may have added.
    page = document.read(out / "graph.html")
    graph = page.keys() - {"about", "formulas", "verified", "checks"}
    return tables | files | {f"graph.html {name}": page[name].json() for name in graph}


def many(root, scripts):
    """Build `{name: (dialect, sql)}` as one project, since a build has a fixed cost."""
    dialects = "".join(f'"{name}.sql" = "{dialect}"\n' for name, (dialect, _) in scripts.items())
    files = {f"{name}.sql": sql for name, (_, sql) in scripts.items()}
    return Project(write(root, files | {"konstruct.toml": f"[dialects]\n{dialects}"}))


def grouped(frame, key):
    """Return the rows of a DataFrame as tuples, by `key` of each."""
    groups = defaultdict(set)
    for row in frame.itertuples(index=False, name=None):
        groups[key(row)].add(row)
    return groups
