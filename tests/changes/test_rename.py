import os
import subprocess

import pytest
from changes.repositories import konstruct
from changes.shop import SHOP, replaced
from konstruct import KonstructError, Project
from support import write

# Each reader of `t.a` as it is, and as it must become when that is renamed `z`.
READERS = {
    "qualified": (
        "select t.a, u.a as other from t join u on u.a = t.a",
        "select t.z as a, u.a as other from t join u on u.a = t.z",
    ),
    "imported": (
        "with i as (select * from t) select a + 1 as x from i where a > 0 -- a",
        "with i as (select * from t) select z + 1 as x from i where z > 0 -- a",
    ),
    "named_again": (
        "with i as (select a from t) select a from i group by a",
        "with i as (select z as a from t) select a from i group by a",
    ),
    "ordered": (
        "SELECT -A AS A, 'a' AS B FROM t WHERE A > 0 ORDER BY A LIMIT 1",
        "SELECT -Z AS A, 'a' AS B FROM t WHERE Z > 0 ORDER BY A LIMIT 1",
    ),
    "quoted": ('select "a" from t', 'select "z" as "a" from t'),
    "correlated": (
        "select b from t where exists (select a from u where a = t.a) and b in (select a from t)",
        "select b from t where exists (select a from u where a = t.z) and b in (select z from t)",
    ),
    "excluded": ("select * exclude (a) from t", "select * exclude (z) from t"),
    "starred": ("select\n  t.*\nfrom t", "select\n  t.* rename (z as a)\nfrom t"),
    "star_with_more": (
        "select * replace (abs(b) as b) from t",
        "select * replace (abs(b) as b) rename (z as a) from t",
    ),
    "star_that_renames": (
        "select * rename (b as c) from t",
        "select * rename (z as a, b as c) from t",
    ),
    "starred_in_bigquery": ("select * except (b) from t", "select z as a from t"),
    "starred_in_postgres": ("select * from t", "select z as a, b from t"),
    "shadowed": (
        "with t as (select a from u) select a from t",
        "with t as (select a from u) select a from t",
    ),
    "windows_file": (
        "\ufeff-- é\r\nselect b,\r\n  a\r\nfrom t\r\n",
        "\ufeff-- é\r\nselect b,\r\n  z as a\r\nfrom t\r\n",
    ),
    "writer": (
        "insert into t (a, b) select a, a from u; update t set a = a + 1; delete from t "
        "where a < 0;"
        "merge into t using u on t.a = u.a when matched then update set a = u.a "
        "when not matched then insert (a) values (u.a)",
        "insert into t (z, b) select a, a from u; update t set z = z + 1; delete from t "
        "where z < 0;"
        "merge into t using u on t.z = u.a when matched then update set z = u.a "
        "when not matched then insert (z) values (u.a)",
    ),
    "schema": (
        "create table t (a int primary key, b int); create table u (a int references t (a))",
        "create table t (z int primary key, b int); create table u (a int references t (z))",
    ),
}
SETTINGS = """dialect = "duckdb"
[dialects]
"*postgres.sql" = "postgres"
"*bigquery.sql" = "bigquery"
"""


def contents(root):
    paths = (path for path in root.rglob("*") if "konstruct-out" not in path.parts)
    return {p.relative_to(root).as_posix(): p.read_bytes().decode() for p in paths if p.is_file()}


def test_the_printed_patch_edits_each_reference_and_nothing_else(tmp_path):
    before = {f"{name}.sql": texts[0] for name, texts in READERS.items()} | {
        "konstruct.toml": SETTINGS
    }
    found = Project(write(tmp_path, before)).rename("t.a", "z")
    assert (found.obstacles, found.written, contents(tmp_path)) == ([], False, before)
    subprocess.run(["git", "apply"], input=found.patch.encode(), cwd=tmp_path, check=True)
    assert contents(tmp_path) == before | {
        f"{name}.sql": texts[1] for name, texts in READERS.items()
    }


def test_jinja_yaml_and_tests_are_edited(tmp_path):
    assert Project(write(tmp_path, SHOP)).rename("stg_orders.amount", "usd", write=True).written
    assert contents(tmp_path) == SHOP | replaced(
        ("models/stg_orders.sql", "as amount", "as usd"),
        ("models/paid.sql", "amount", "usd as amount"),
        ("models/all_orders.sql", "*", "* rename (usd as amount)"),
        ("models/ledger.sql", "'amount'", "'usd'"),
        ("tests/amounts_are_positive.sql", "amount <", "usd <"),
        ("models/schema.yml", "name: amount", "name: usd"),
        ("models/schema.yml", "amount > 0", "usd > 0"),
    )


def test_what_cannot_be_edited_is_listed_and_nothing_is_written(tmp_path):
    orders = "{{ ref('stg_orders') }}"
    files = SHOP | {
        "models/using.sql": (
            f"select 1 as x from {orders}\njoin {{{{ ref('paid') }}}} using (amount)"
        ),
        "models/branch.sql": (
            f"select status from {orders}\n{{% if target.name == 'prod' %}}\nwhere amount > 0 "
            f"{{% endif %}}"
        ),
        "models/loop.sql": (
            f"select\n{{% for c in ['amount'] %}} sum({{{{ c }}}}) as {{{{ c }}}}_sum "
            f"{{% endfor %}} from {orders}"
        ),
        "M.SemanticModel/definition/model.tmdl": (
            "table Sales\n\tcolumn amount\n\tpartition p = m\n\t\tsource = "
            'Sql.Database("h", "shop"){[Schema="main",Item="stg_orders"]}[Data]\n'
        ),
        "models/scores.py": (
            "def model(dbt, session):\n    return dbt.ref('stg_orders').select('amount')"
        ),
    }
    done = konstruct(write(tmp_path, files), "rename", "stg_orders.amount", "usd", "--write")
    assert (done.returncode, contents(tmp_path)) == (1, files)
    listed = {line.split(": ")[0].strip() for line in done.stderr.splitlines() if line[0] == " "}
    reports = [line for line in done.stderr.splitlines() if ".tmdl" in line]
    assert reports
    assert [line for line in reports if "Jinja" in line] == []
    assert {place for place in listed if ".tmdl" not in place} == {
        "models/using.sql:2",
        "models/branch.sql:3",
        "models/loop.sql:2",
        "models/scores.py:2",
    }


@pytest.fixture
def small(tmp_path):
    files = {
        "t.sql": "create view t as select x as a from outside",
        "u.sql": "create view u as select y as b from elsewhere",
        "v.sql": "create view v as select a, b from t, u",
    }
    return write(tmp_path, files)


def test_a_rebuild_catches_a_name_that_would_be_ambiguous(small):
    before, project = contents(small), Project(small)
    found = project.rename("t.a", "b", write=True)
    assert ({place.file for place in found.obstacles}, found.written, contents(small)) == (
        {"v.sql"},
        False,
        before,
    )
    for column, name, message in (
        ("t.a", "select", "would need quotes"),
        ("t.a", "x; drop", "would need quotes"),
        ("v.a", "B", "already has a column"),
        ("outside.x", "z", "not made in this repository"),
    ):
        with pytest.raises(KonstructError, match=message):
            project.rename(column, name)


def test_a_failure_while_writing_leaves_every_file_as_it_was(small, monkeypatch):
    before, replace = contents(small), os.replace

    def failing(source, target):
        if target == small / "v.sql":
            raise OSError(28, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", failing)
    with pytest.raises(KonstructError, match="No space left"):
        Project(small).rename("t.a", "z", write=True)
    assert contents(small) == before
