"""The repository as evaluated code sees it: by paths and module names, and only for reading."""

import ast
import posixpath
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from ..facts import Facts
from ..files.workspace import Workspace
from ..work.memo import fingerprint
from . import notebooks
from .text import HOLE, Place, Text, starting_at

# Where `__file__` says that the repository is. No real path can then reach an output.
ROOT = "/srv/checkouts/repository"
# These are never the repository's own, though a folder is often named after one.
_INSTALLED = {"airflow", "cosmos", "dagster", "dagster_dbt", "databricks", "dbt", "dlt"}
_INSTALLED |= {"gusty", "pyspark", "duckdb", "google", "pandas", "snowflake", "yaml"}
_INSTALLED |= sys.stdlib_module_names
# Airflow puts these on the import path, even if they are packages.
_SEARCHED = {"dags", "plugins", "include", "src"}


class Files:
    def __init__(self, workspace: Workspace, facts: Facts) -> None:
        self._workspace = workspace
        self._facts = facts
        self._texts: dict[str, str | None] = {}
        self._trees: dict[str, tuple[list[ast.stmt], list[tuple[int, str]]]] = {}
        self.files = set(workspace.files)

    @cached_property
    def children(self) -> dict[str, list[str]]:
        """The files and folders in each folder. The root is ""."""
        found: defaultdict[str, list[str]] = defaultdict(list)
        for path in self._workspace.files:
            while path:
                folder = posixpath.dirname(path)
                is_new = folder not in found
                found[folder].append(path)
                path = folder if is_new else ""
        return dict(found)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted([*self.files, *self.children]):
            found[posixpath.basename(path)].append(path)
        return found

    def text(self, file: str) -> Text | None:
        """Ignored and hidden files, where secrets are kept, are not listed and so never read."""
        if file in self.files and file not in self._texts:
            self._texts[file] = self._workspace.read(file, self._facts)
        text = self._texts.get(file)
        return None if text is None else starting_at(text, Place(file, 1))

    def digest(self, file: str) -> str:
        return fingerprint(self.text(file))

    def tree(self, file: str) -> tuple[list[ast.stmt], list[tuple[int, str]]]:
        """Return the statements of `file`, and the line and wording of what does not parse."""
        if file not in self._trees:
            body, problems = [], []
            for line, code in notebooks.cells(file, self.text(file) or ""):
                try:
                    with warnings.catch_warnings(action="ignore"):
                        tree = ast.parse(code)
                    body += (ast.increment_lineno(tree, line - 1) if line > 1 else tree).body
                except SyntaxError as error:
                    problem = code if code is notebooks.BROKEN else error.msg
                    problems.append((line - 1 + (error.lineno or 1), problem))
                except (ValueError, RecursionError, MemoryError):
                    problems.append((line, "it nests too deeply, or is not text"))
            self._trees[file] = body, problems
        return self._trees[file]

    def exists(self, path: str) -> bool:
        return path in self.files or path in self.children

    def locate(self, written: str, near: str) -> str | None:
        """Return the file or folder that a path means, in code that is in the file `near`.

        A path of the machine that the code is deployed to is known by its end.
        """
        written = written.replace("\\", "/")
        if is_under_root(written) and not HOLE.search(written):
            path = posixpath.relpath(written, ROOT)
            return path if self.exists(path := "" if path == "." else path) else None
        tail = HOLE.split(written)[-1]
        if tail != written:
            tail = "/" + tail.partition("/")[2]
        elif not written.startswith("/") and "://" not in written:
            for folder in ancestors(near):
                path = posixpath.normpath(posixpath.join(folder, written))
                if self.exists(path := "" if path == "." else path):
                    return path
        parts = [part for part in tail.split("/") if part not in ("", ".", "..")]
        found = self._by_name.get(parts[-1], []) if parts else []
        for size in range(len(parts), 0, -1):
            ending = "/" + "/".join(parts[-size:])
            # A bare file name is too weak a match for a longer path, unless it is all there is.
            if fitting := [path for path in found if f"/{path}".endswith(ending)]:
                return _nearest(fitting, near) if size > 1 or len(fitting) == 1 else None
        return None

    def module(self, name: str, near: str) -> str | None:
        """Return the file or package folder that `import name` finds from the file `near`."""
        parts = name.split(".")
        is_inside_airflow = parts[0] == "airflow" and _SEARCHED.intersection(parts[1:2])
        if parts[0] in _INSTALLED and not is_inside_airflow:
            return None
        ending, above = "/" + "/".join(parts), set(ancestors(near))
        found = []
        for path in [*self._by_name.get(parts[-1], ()), *self._by_name.get(f"{parts[-1]}.py", ())]:
            stem = f"/{path}".removesuffix(".py")
            if stem.endswith(ending) and path != near and self._is_importable(path):
                root = stem.removesuffix(ending)[1:]
                is_package = posixpath.join(root, "__init__.py") in self.files
                if root in above or not is_package or posixpath.basename(root) in _SEARCHED:
                    found.append(path)
        regular = [path for path in found if self.code_of(path)]
        # A mere folder called `dagster_duckdb` does not hide the integration of that name.
        found = regular if regular or (len(parts) == 1 and name.startswith("dagster_")) else found
        return _nearest(found, near) if found else None

    def member(self, folder: str, name: str) -> str | None:
        """Return the module `name` of the package in `folder`."""
        stem = posixpath.join(folder, name)
        found = [path for path in (stem, f"{stem}.py") if self._is_importable(path)]
        return next((path for path in found if self.code_of(path)), found[0] if found else None)

    def code_of(self, path: str) -> str | None:
        """Return the file that holds the code of a module or package."""
        file = path if path in self.files else posixpath.join(path, "__init__.py")
        return file if file in self.files else None

    def below(self, folder: str) -> list[str]:
        """Return every file and folder in `folder`, at any depth."""
        return [p for child in self.children.get(folder, ()) for p in (child, *self.below(child))]

    def _is_importable(self, path: str) -> bool:
        inside = self.children.get(path, [path] if path in self.files else [])
        return any(
            p.endswith(".py") or (p in self.children and self._is_importable(p)) for p in inside
        )


def absolute(path: str) -> str:
    return posixpath.normpath(posixpath.join(ROOT, path))


def is_under_root(path: str) -> bool:
    return path.startswith(posixpath.dirname(ROOT))


def ancestors(file: str) -> list[str]:
    """Return the folders that hold `file`, innermost first."""
    parts = file.split("/")[:-1]
    return ["/".join(parts[:size]) for size in range(len(parts), -1, -1)]


def _nearest(paths: Iterable[str], near: str) -> str:
    def distance(path: str) -> tuple[int, int, str]:
        shared = len(set(ancestors(path)) & set(ancestors(near)))
        return -shared, path.count("/"), path

    return min(paths, key=distance)
