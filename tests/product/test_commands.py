import csv
import json
import shlex

import pytest
from konstruct import KonstructError, Project
from support import konstruct, write


def answer(folder, *arguments):
    done = konstruct(folder, *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_build_suggests_a_question_that_works(built_shop):
    suggestion = shlex.split(konstruct(built_shop, "build").stdout.rpartition("Try: ")[2])
    assert suggestion[:4] == ["konstruct", "-C", str(built_shop), "explain"]
    assert "In plain English" in konstruct(built_shop, *suggestion[3:]).stdout


def test_explain_is_the_same_in_json_and_in_python(built_shop):
    project = Project(built_shop)
    found = answer(built_shop, "explain", "country_revenue.revenue", "--english")
    assert found == project.explain("country_revenue.revenue", english=True).to_dict()
    assert found["english"] == project.english("country_revenue.revenue").to_dict()
    assert found["formula"] == "SUM(customers.lifetime_value)"
    lines = "shop.main.raw_order_lines"
    assert found["sources"] == [
        f"{lines}.{c}" for c in ("discount_cents", "quantity", "unit_price_cents")
    ]


def test_impact_carries_a_filter_down_to_a_count(built_shop):
    nodes = {n["id"]: n for n in answer(built_shop, "impact", "raw_orders.status")["nodes"]}
    values = [id for id, n in nodes.items() if (n["kind"], n["via"]) == ("column", "value")]
    assert values == ["shop.main.stg_orders.status"]
    assert nodes["country_revenue.customers"]["via"] == "rows"
    assert nodes["country_revenue.customers"]["hops"] == 4
    assert {"test", "exposure"} <= {node["kind"] for node in nodes.values()}
    assert "shop.main.stg_orders.order_id" not in nodes


def test_trace_tells_values_from_rows(built_shop):
    nodes = Project(built_shop).trace("ad_audience.email_hash").nodes
    nodes = [node for node in nodes if node.kind != "task"]
    assert [(n.id.removeprefix("shop.main."), n.hops) for n in nodes if n.via == "value"] == [
        ("customers.email", 1),
        ("stg_customers.email", 2),
        ("raw_customers.email", 3),
    ]
    assert "shop.main.raw_orders.status" in {node.id for node in nodes if node.via == "rows"}


def test_path_is_found_from_either_end(built_shop):
    route = answer(built_shop, "path", "ad_audience.email_hash", "raw_customers.email")
    assert [(hop["kinds"], hop["file"], hop["line"]) for hop in route["hops"]] == [
        (["modify"], "models/staging/stg_customers.sql", 4),
        (["copy"], "models/marts/customers.sql", 12),
        (["modify"], "reports/ad_audience.sql", 2),
    ]
    assert answer(built_shop, "path", "raw_customers.email", "orders.revenue")["hops"] == []


def test_list_and_export(built_shop):
    models = {model["name"]: model for model in answer(built_shop, "list", "models")}
    assert len(models) == 13
    assert models["ad_audience"]["columns"] == ["email_hash", "country"]
    assert {model["lineage"] for model in models.values()} == {"complete"}
    assert [s["name"] for s in answer(built_shop, "list", "sources")] == [
        "tickets",
        "raw_customers",
        "raw_order_lines",
        "raw_orders",
        "cases",
    ]
    header, *rows = csv.reader(konstruct(built_shop, "export", "csv").stdout.splitlines())
    edges = Project(built_shop).edges()
    assert (header, rows) == (list(edges.columns), edges.values.tolist())
    assert ["shop.main.customers", "lifetime_value", "ad_audience", "country", "filter"] in rows


@pytest.mark.parametrize("command", ["trace", "impact", "describe"])
@pytest.mark.parametrize("name", ["orders", "orders.revenue"])
def test_text_leads_with_the_name(built_shop, command, name):
    assert konstruct(built_shop, command, name).stdout.startswith(f"{name} ")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["explain", "orders.revenu"], "Did you mean orders.revenue?"),
        (["trace", "custmers"], "Did you mean customers"),
        (["impact", "email"], "stg_customers.email"),
        (["explain", "orders"], "is a relation"),
        (["build", "--dialect", "snowflak"], "Did you mean 'snowflake'?"),
        (["build", "macros/missing"], "is not a folder"),
        (["build", "seeds"], "nothing to read"),
    ],
)
def test_a_mistake_gets_one_message_and_exit_2(built_shop, arguments, message):
    done = konstruct(built_shop, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_a_files_path_names_what_it_defines(built_shop):
    project = Project(built_shop)
    assert project.describe("./models/marts/orders.sql").id == "shop.main.orders"
    assert project.describe("ad_audience.sql").id == "ad_audience"
    with pytest.raises(KonstructError, match=r"Name a column, such as orders\.order_id"):
        project.explain("marts/orders.sql")


def test_an_unknown_table_name_is_an_error(built_shop):
    with pytest.raises(KonstructError, match="Did you mean 'reads'"):
        Project(built_shop).table("raeds")


def test_users_text_stays_text(tmp_path):
    write(tmp_path, {"odd.sql": 'create view v as select "=cmd()", "<b>x</b>" from t, u;'})
    assert konstruct(tmp_path, "build", "--dialect", "postgres", "--strict").returncode == 1
    assert r"\<b\>x\</b\>" in (tmp_path / "konstruct-out/REPORT.md").read_text()
    write(tmp_path, {"odd.sql": 'create view v as select "=cmd()" from t;'})
    assert "t,'=cmd(),v,'=cmd(),copy" in konstruct(tmp_path, "export", "csv").stdout


def test_the_folder_may_follow_the_command(built_shop):
    late = konstruct(built_shop.parent, "list", "models", "-C", built_shop.name, "--json")
    assert "customers" in {model["name"] for model in json.loads(late.stdout)}


@pytest.mark.parametrize("name", ["konstruct.TOML", ".konstruct.toml", "Konstruct.toml.txt"])
def test_settings_under_a_wrong_name_are_not_passed_over(tmp_path, name):
    write(tmp_path, {name: 'dialect = "tsql"', "a.sql": "select x from t"})
    if (tmp_path / "konstruct.toml").exists():
        pytest.skip("this file system ignores case")
    with pytest.raises(KonstructError, match=f"{name} is not read"):
        Project(tmp_path).build()
