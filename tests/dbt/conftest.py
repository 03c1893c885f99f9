import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import dedent

import pytest
from konstruct.extract import dbt
from konstruct.extract.files.workspace import Workspace
from konstruct.extract.inputs import Inputs, Table
from konstruct.extract.settings import read_settings

PROJECT = {
    "dbt_project.yml": "name: shop\nprofile: shop\n",
    "profiles.yml": "shop: {target: dev, outputs: {dev: {type: duckdb, path: db.duckdb}}}",
}


@dataclass
class Found:
    inputs: Inputs
    workspace: Workspace

    def script(self, name, appends=False):
        (script,) = (
            script
            for script in self.inputs.scripts
            if script.target.split(".")[-1] == name and script.appends == appends
        )
        return script

    def sql(self, name, appends=False):
        """The model's SQL on one line, without the quotes and prefix of relations."""
        sql = " ".join(self.script(name, appends).sql.split())
        return sql.replace('"db"."main".', "").replace('"', "")

    def rows(self, relation):
        packed = b"".join(self.inputs.facts.lines[relation]).splitlines()
        return {*self.inputs.facts.rows[relation], *(tuple(json.loads(row)) for row in packed)}

    def table(self, id):
        return next((table for table in self.inputs.tables if table.id == id), Table(id))

    @property
    def relations(self):
        return {row[0] for row in self.rows("declared")}

    @property
    def gaps(self):
        return sorted((file, line, reason) for file, line, _, reason, *_ in self.rows("warning"))


@pytest.fixture
def write(tmp_path):
    """Write files over a minimal project. A file that is None is left out."""

    def write(files):
        for name, content in (PROJECT | files).items():
            path = tmp_path / name
            if content is None:
                path.unlink(missing_ok=True)
            elif name in files or not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                is_text = isinstance(content, str)
                path.write_bytes(dedent(content).encode() if is_text else content)
        return tmp_path

    return write


@pytest.fixture
def read(write):
    """Run the dbt reader alone. Deferred models see only the declared tables."""

    def read(files, cache=None, **settings):
        root = write(files)
        chosen = replace(read_settings(root), **settings)
        workspace = Workspace(root, chosen.exclude, chosen.repositories)
        found = Found(Inputs(cache=cache or {}), workspace)
        dbt.read(workspace, chosen, found.inputs)
        for model in found.inputs.deferred:
            found.inputs.scripts += model.render(found.table, found.inputs.facts)
        return found

    return read


@pytest.fixture
def shop(tmp_path):
    return Path(shutil.copytree(Path(__file__).parent / "shop", tmp_path / "shop"))
