"""Which files are read, and what happens to those that cannot be."""

import os
import subprocess

import pytest
from konstruct import Project
from konstruct.extract.files.workspace import MAX_FILE_BYTES
from support import write

ODD_NAMES = ["it's.sql", "a b;c.sql", "é\t$(x).sql", "-x.sql", "[a]*.sql", 'q"\\.sql']
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 12)
)


def view(name):
    return f"create view {name} as select a from t"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("discovery")
    files = {
        ".gitignore": "scratch/\n*.old.sql\n!wanted.old.sql\n",
        "scratch/one.sql": view("ignored_folder"),
        "one.old.sql": view("ignored_file"),
        "wanted.old.sql": view("unignored"),
        "tracked.old.sql": view("tracked"),
        "deep/.gitignore": "/local.sql",
        "deep/local.sql": view("ignored_below"),
        "local.sql": view("not_ignored_above"),
        "env/pyvenv.cfg": "",
        "env/lib/x.sql": view("in_a_virtual_environment"),
        "huge.sql": view("huge") + " " * MAX_FILE_BYTES,
        "dbt/dbt_project.yml": "name: p",
        "dbt/models/m.sql": "select a from t",
        "dbt/models/bomb.yml": BOMB,
        os.fsdecode(b"caf\xe9.sql"): view("latin"),
    }
    write(root, files | {name: view(f"odd{n}") for n, name in enumerate(ODD_NAMES)})
    (root / "deep/loop").symlink_to(root)
    (root / "self.sql").symlink_to(root / "self.sql")
    (root / "dangling.sql").symlink_to(root / "nowhere")
    os.mkfifo(root / "pipe.sql")
    for command in (["init", "-q"], ["add", "-f", "tracked.old.sql"]):
        subprocess.run(["git", *command], cwd=root, check=True)
    return Project(root)


def test_what_git_would_keep_is_read_once(project):
    odd = {f"odd{n}": name for n, name in enumerate(ODD_NAMES)}
    assert {model.name: model.file for model in project.models()} == odd | {
        "unignored": "wanted.old.sql",
        "tracked": "tracked.old.sql",
        "not_ignored_above": "local.sql",
        "m": "dbt/models/m.sql",
    }


def test_a_file_past_a_limit_gets_a_warning_that_names_it(project):
    assert {gap.file: gap.reason for gap in project.gaps()} == {
        "huge.sql": "the file is over the limit of 10 MB",
        "dbt/models/bomb.yml": "its aliases expand past the limit of 2,000,000 values",
        "caf\ufffd.sql": "its name is not UTF-8, so it is not read",
    }


def test_what_cannot_be_read_is_a_warning(tmp_path, monkeypatch):
    # Permissions do not stop root, who may be running the tests.
    def refusing(function):
        def call(path, *arguments, **options):
            if str(path).endswith(("locked", "locked.sql")):
                raise PermissionError(13, "Permission denied")
            return function(path, *arguments, **options)

        return call

    write(tmp_path, {"v.sql": view("v"), "locked.sql": view("w"), "locked/x.sql": view("x")})
    monkeypatch.setattr("builtins.open", refusing(open))
    monkeypatch.setattr(os, "scandir", refusing(os.scandir))
    project = Project(tmp_path)
    assert [model.name for model in project.models()] == ["v"]
    assert {(gap.file, gap.reason) for gap in project.gaps()} == {
        ("locked", "Permission denied"),
        ("locked.sql", "Permission denied"),
    }
