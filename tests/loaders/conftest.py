import shutil
from collections import defaultdict
from pathlib import Path

import pytest
from konstruct import Project

HERE = Path(__file__).parent


class Loaded:
    """A built project, as the tests of loaders look at it."""

    def __init__(self, root):
        self.root = root
        self.project = Project(root)
        self._edges = self.project.edges().values.tolist()
        self.gaps = self.rows("gap")

    def rows(self, relation):
        return set(self.project.table(relation).itertuples(index=False, name=None))

    def columns(self, table, kinds=("copy", "modify")):
        """Return the fields that give each column of `table` its value."""
        found = defaultdict(set)
        for source, field, target, column, kind in self._edges:
            if target == table and kind in kinds:
                found[column].add(f"{source}.{field}")
        return {column: " ".join(sorted(fields)) for column, fields in found.items()}

    def filters(self, table):
        return set(self.columns(table, ["filter"]).values())

    def tables(self, task):
        return {table for runner, table in self.rows("runs") if runner == task}

    def reasons(self, file):
        return {(line, reason) for name, line, reason in self.gaps if name == file}

    def outputs(self):
        return b"".join(f.read_bytes() for f in self.root.glob("konstruct-out/**/*") if f.is_file())


@pytest.fixture(scope="session")
def load():
    return Loaded


@pytest.fixture(scope="session")
def configured(tmp_path_factory):
    """One folder for each loader, with the SQL that reads its tables."""
    return Loaded(shutil.copytree(HERE / "repository", tmp_path_factory.mktemp("all") / "repo"))
