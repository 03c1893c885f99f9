import json
import shutil

import duckdb
import pytest
from generated_queries import SCHEMA, Generator
from konstruct import Project
from support import example, write


def value_edges(project):
    rows = project.edges().values.tolist()
    return {f"{a}.{b}>{c}.{d}" for a, b, c, d, kind in rows if kind in ("copy", "modify")}


def test_the_outputs_can_be_read_without_konstruct(built_shop):
    with duckdb.connect(built_shop / "konstruct-out/facts.duckdb", read_only=True) as store:
        about = dict(store.execute("FROM konstruct_build").fetchall())
        reached = store.execute("SELECT target FROM flows WHERE source LIKE '%raw_customers.email'")
        assert ("ad_audience.email_hash",) in reached.fetchall()
    graph = json.loads((built_shop / "konstruct-out/graph.json").read_text())
    assert int(about["format_version"]) == graph["format_version"] == 1
    edge = {"source": "shop.main.customers.email", "target": "ad_audience.email_hash"}
    fields = {"source_field": None, "target_field": None}
    assert edge | fields | {"kind": "modify", "assumed": False} in graph["edges"]


def test_an_answer_is_never_stale_and_keeps_the_last_options(tmp_path):
    write(tmp_path, {"v.sql": "create view v as select [a] as x from t"})
    Project(tmp_path, dialect="tsql").build()
    project = Project(tmp_path)
    assert project.explain("v.x").composed == "t.a"
    write(tmp_path, {"v.sql": "create view v as select [b] as x from t"})
    assert project.explain("v.x").composed == "t.b"
    write(tmp_path, {"t.sql": "create view t as select c as b from u"})
    assert Project(tmp_path).explain("v.x").composed == project.explain("v.x").composed == "u.c"


def test_a_broken_file_is_a_warning_that_answers_mention(tmp_path):
    files = {
        "good.sql": "create view good as select a from t; create view apart as select b from u;",
        "bad.sql": "\ncreate view bad as select a from good where (;",
        "ignored/old.sql": "create view old as select a from t",
        ".gitignore": "ignored/",
    }
    project = Project(write(tmp_path, files))
    assert {m.name: m.lineage for m in project.models()} == {
        "apart": "complete",
        "bad": "none",
        "good": "complete",
    }
    assert [(gap.file, gap.line) for gap in project.impact("t.a").gaps] == [("bad.sql", 2)]
    assert project.impact("u.b").gaps == []
    report = (tmp_path / "konstruct-out/REPORT.md").read_text()
    assert "- bad.sql:2: " in report.partition("## Warnings")[2]
    assert "What to do: " in report


def test_files_as_people_save_them_give_the_same_edges(tmp_path):
    sql = "-- café\ncreate view {} as\nselect prénom from t;\n"
    encodings = {"plain": "utf-8", "marked": "utf-8-sig", "wide": "utf-16", "old": "cp1252"}
    files = {
        f"my {n}.SQL": sql.format(n).replace("\n", "\r\n").encode(e) for n, e in encodings.items()
    }
    project = Project(write(tmp_path, files | {"empty.sql": ""}), dialect="postgres")
    assert value_edges(project) >= {
        f"t.prénom>{name}.prénom" for name in ("plain", "marked", "wide")
    }
    assert [(gap.file, "not UTF-8" in gap.reason) for gap in project.gaps()] == [
        ("my old.SQL", True)
    ]


def test_relations_get_their_names(tmp_path):
    files = {
        "mart.sql": "create table mart.orders as select a from orders; select a from mart.orders",
        "reader.sql": "create view v as select a from shop.mart.orders",
        "daily/sales/query.sql": "select b from t",
        "weekly.sql": "select b from daily.sales",
        "t.sql": "select c from t",
        "one.sql": "create temp table tmp as select d from t; create view o1 as select * from tmp",
        "two.sql": "create temp table tmp as select e from t; create view o2 as select * from tmp",
        "used.sql": "use db.s; create table o3 as select f from w",
    }
    assert value_edges(Project(write(tmp_path, files), dialect="snowflake")) == {
        "orders.a>shop.mart.orders.a",
        "shop.mart.orders.a>mart.a",
        "shop.mart.orders.a>v.a",
        "t.b>daily.sales.b",
        "daily.sales.b>weekly.b",
        "t.c>t_query.c",
        "t.d>one.tmp.d",
        "one.tmp.d>o1.d",
        "t.e>two.tmp.e",
        "two.tmp.e>o2.e",
        "db.s.w.f>db.s.o3.f",
    }


def test_an_assumption_is_marked():
    sql = """create view v as select t.a, (select max(x) from u) as m from t;
        insert into w select a from v"""
    assumed = Project.from_sql(sql, dialect="postgres").table("assumed").values.tolist()
    assert assumed == [["u.x", "v.m"], ["v.a", "w.a"]]


def test_a_field_is_recorded_with_its_edge():
    sql = "select struct(json_value(j, '$.user.id') as id) as contact from t"
    edges = Project.from_sql(sql, dialect="bigquery").table("value_edge").values.tolist()
    assert [edge[:4] for edge in edges] == [["t.j", "user.id.", "query.contact", "id."]]


@pytest.mark.skipif(not shutil.which("souffle"), reason="Soufflé is not on PATH")
def test_both_engines_derive_the_same_tables(tmp_path):
    views = "".join(f"create view q{n} as {Generator(n).statement()[0]};\n" for n in range(30))
    odd = """create view odd as select {'k': "é\t""x"} as s from t1, u where a <> 'a\n\\"b';
        create view odder as select s.k, * from odd, unknown;"""
    folder = write(example(tmp_path), {"generated.sql": SCHEMA + views + odd})
    tables = []
    for engine in ("duckdb", "souffle"):
        assert Project(folder, engine=engine).build().engine == engine
        with duckdb.connect(folder / "konstruct-out/facts.duckdb", read_only=True) as store:
            names = [n for (n,) in store.execute("SHOW TABLES").fetchall() if "konstruct" not in n]
            tables.append({n: store.execute(f'FROM "{n}" ORDER BY ALL').fetchall() for n in names})
    assert all(
        tables[0][name] for name in ("edge", "flows", "affects", "grain", "reading", "condition")
    )
    assert tables[0] == tables[1]


def test_a_value_inside_a_struct_reaches_an_exposure(tmp_path):
    files = {
        "dbt_project.yml": "name: p",
        "models/m.sql": "select struct(email as address) as contact from users",
        "models/e.yml": "exposures: [{name: board, depends_on: [\"ref('m')\"]}]",
    }
    reached = Project(write(tmp_path, files), dialect="bigquery").impact("users.email").nodes
    assert "exposure.board" in {node.id for node in reached}
