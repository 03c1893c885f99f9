"""Finding projects, and naming what they build."""

import random

import pytest
from konstruct import Project
from konstruct.extract.facts import InputError

NO_ROOT = {"dbt_project.yml": None, "profiles.yml": None}


def profile(**outputs):
    return f"shop: {{target: dev, outputs: {outputs}}}"


def test_the_shop_is_named_as_its_settings_say(read, shop):
    found = read(NO_ROOT)
    assert found.relations >= {
        "store.staging_zone.sales",
        "store.finance_zone.exchange",
        "store.marts_zone.channel_totals",
        "store.analytics.people_v1",
        "store.analytics.people_v2",
        "store.landing.contact",
        "store.history_zone.order_history",
    }
    assert "store.analytics.legacy" not in found.relations
    assert [row[1] for row in found.rows("dbt_project")] == ["shop"]
    assert found.gaps == [
        ("shop/project/models/scores.py", 1, "a Python model has table lineage only")
    ]
    assert {f for f in found.workspace.files if f.endswith(".sql")} <= found.inputs.claimed


@pytest.mark.parametrize(
    ("files", "settings", "dialect"),
    [
        ({"ci/sample.profiles.yml": profile(dev={"type": "sqlserver"})}, {}, "tsql"),
        ({".sqlfluff": "[sqlfluff]\ndialect = snowflake"}, {"dialect": "trino"}, "snowflake"),
        ({"requirements.txt": "dbt-core\ndbt-bigquery==1.9"}, {}, "bigquery"),
        ({}, {"dialect": "trino"}, "trino"),
        ({"models/n.sql": "select iff(a, 1, 2)"}, {}, "snowflake"),
        ({}, {}, ""),
        ({"profiles.yml": profile(dev={"type": "duckdb"}, prod={"type": "trino"})}, {}, "trino"),
        ({"profiles.yml": profile(dev={"type": "postgres"}, b={"type": "trino"})}, {}, "postgres"),
        (
            {"profiles.yml": profile(dev={"type": "postgres"}, b={"type": "trino"})},
            {"dialect": "trino"},
            "trino",
        ),
    ],
)
def test_the_adapter_is_learned_from_what_the_repository_says(read, files, settings, dialect):
    found = read({"profiles.yml": None, "models/m.sql": "select 1"} | files, **settings)
    assert found.script("m").dialect == dialect


def test_names_leave_out_what_is_not_known(read):
    files = {
        "models/m.sql": "select 1",
        "models/n.sql": "{{ config(schema='marts') }} select 1",
        "models/payments.sql": (
            "{{ config(schema='pay') }} select * from {{ source('pay', 'payments') }}"
        ),
        "models/s.yml": "sources: [{name: pay, tables: [{name: payments}]}]",
    }
    found = read({"profiles.yml": None} | files)
    assert found.relations == {"m", "marts.n", "pay.payments", "shop.payments"}


def test_settings_choose_the_target_and_give_variables(read):
    outputs = {
        "dev": {"type": "postgres"},
        "live": {"type": "postgres", "dbname": "w", "schema": "s"},
    }
    files = {
        "profiles.yml": profile(**outputs),
        "konstruct.toml": "[dbt]\ntarget = 'live'\nvars = {a = 'x'}\nenv = {B = 'y'}",
        "models/m.sql": "select {{ var('a') }}, {{ env_var('B') }}",
    }
    found = read(files)
    assert (found.relations, found.sql("m")) == ({"w.s.m"}, "select x, y")
    with pytest.raises(InputError, match=r"no target 'prod'\. Choose from: dev, live"):
        read(files | {"konstruct.toml": "[dbt]\ntarget = 'prod'"})


def test_packages_that_git_ignores_are_read_and_watched(read):
    found = read(
        {
            ".gitignore": "dbt_packages/",
            "dbt_packages/p/dbt_project.yml": "name: p",
            "dbt_packages/p/models/theirs.sql": "select {{ p.one() }}",
            "dbt_packages/p/macros/one.sql": "{% macro one() %}1{% endmacro %}",
            "dbt_packages/p/integration_tests/dbt_project.yml": "name: tests",
        }
    )
    assert found.sql("theirs") == "select 1"
    assert {
        "dbt_packages/p/macros/one.sql",
        "dbt_packages/p/models",
    } <= found.workspace.consulted.keys()


def test_dbtignore_and_disabled_models(read):
    found = read(
        {
            ".dbtignore": "draft*",
            "models/draft.sql": "select 1",
            "models/off.sql": "{% set on = false %}{{ config(enabled=on) }}{% if on %}{% endif %}",
            "models/m.sql": "\nselect * from {{ ref('off') }}",
        }
    )
    assert found.relations == {"db.main.m"}
    assert found.gaps == [("models/m.sql", 2, "off is disabled")]


def test_two_models_with_one_name_stay_apart(read):
    found = read({"models/a.sql": "select 1", "models/b.sql": "{{ config(alias='a') }} select 2"})
    assert found.relations == {"db.main.a", "shop.b"}
    assert "models/a.sql builds db.main.a too" in found.gaps[0][2]


def test_projects_and_repositories_make_one_graph(write):
    shared = "w: {outputs: {dev: {type: postgres, dbname: w, schema: SCHEMA}}}"
    root = write(
        NO_ROOT
        | {
            "one/konstruct.toml": "repositories = ['../two']",
            "one/core/dbt_project.yml": "{name: core, profile: w}",
            "one/core/profiles.yml": shared.replace("SCHEMA", "core"),
            "one/core/models/orders.sql": "select id, amount from raw.orders",
            "one/sales/dbt_project.yml": "{name: sales, profile: w}",
            "one/sales/profiles.yml": shared.replace("SCHEMA", "sales"),
            "one/sales/models/orders.sql": "select * from {{ ref('core', 'orders') }}",
            "two/dbt_project.yml": "{name: finance, profile: w}",
            "two/profiles.yml": shared.replace("SCHEMA", "finance"),
            "two/models/s.yml": "sources: [{name: sales, tables: [{name: orders}]}]",
            "two/models/revenue.sql": "select * from {{ source('sales', 'orders') }}",
        }
    )
    project = Project(root / "one")
    assert [node.id for node in project.trace("revenue.amount").nodes if node.kind == "column"] == [
        "w.sales.orders.amount",
        "w.core.orders.amount",
        "raw.orders.amount",
    ]
    assert project.gaps() == []


def test_a_source_joins_another_projects_model_whose_database_is_not_known(read):
    tables = "tables: [{name: orders}, {name: copied}]"
    found = read(
        NO_ROOT
        | {
            "a/dbt_project.yml": "{name: a, models: {+schema: s}}",
            "a/models/orders.sql": "select 1",
            "a/models/copied.sql": "select * from {{ source('s', 'copied') }}",
            "a/models/s.yml": "sources: [{name: s, database: w, tables: [{name: copied}]}]",
            "b/dbt_project.yml": "name: b",
            "b/models/s.yml": f"sources: [{{name: s, database: w, {tables}}}]",
            "b/models/m.sql": "{{ source('s', 'orders') }} {{ source('s', 'copied') }}",
        }
    )
    assert found.sql("m") == "s.orders w.s.copied"


def test_a_database_named_after_a_schema_that_is_not_known_is_left_out(read):
    macro = "{% macro generate_database_name(name, node) %}{{ target.schema }}{% endmacro %}"
    files = {"a/macros/m.sql": macro, "a/models/a.sql": "1", "a/models/b.sql": "{{ ref('a') }}"}
    assert read(NO_ROOT | {"a/dbt_project.yml": "name: a"} | files).sql("b") == "a"


def test_the_cache_and_the_workers_change_no_answer(read, monkeypatch):
    edits = {
        "dbt_project.yml": lambda n: f"name: shop\nprofile: shop\nvars: {{v: {n}}}",
        "macros/m.sql": lambda n: f"{{% macro m() %}}{n}{{% endmacro %}}",
        "models/a.sql": lambda n: f"{{{{ config(alias='a{n}') }}}} select {{{{ m() }}}}",
        "models/b.sql": lambda n: f"select {{{{ var('v', 0) }}}}, {n} from {{{{ ref('a') }}}}",
        "models/c.sql": lambda n: (
            None if n else "{{ graph.nodes.values() | map(attribute='tags') | list }}"
        ),
        "models/d.sql": lambda n: "select '{{ model.description }}'",
        "models/s.yml": lambda n: f"models: [{{name: d, description: d{n}, tags: [t{n}]}}]",
        "konstruct.toml": lambda n: f"dbt.schema = 's{n}'",
    }
    choose, kept = random.Random(6), {}
    monkeypatch.setattr("konstruct.extract.work.workers.PARALLEL_FROM", 0)
    for _ in range(40):
        file = choose.choice(list(edits))
        incremental = read({file: edits[file](choose.randrange(3))}, cache=kept).inputs
        with monkeypatch.context() as serial:
            serial.setattr("konstruct.extract.work.workers.PARALLEL_FROM", 10**9)
            full = read({}).inputs
        assert (incremental.scripts, incremental.facts.rows) == (full.scripts, full.facts.rows)
        kept = incremental.kept
    assert read({}, cache=dict.fromkeys(kept, b"\xc1")).inputs.scripts == full.scripts


def test_warnings_name_the_unlisted_column_and_the_empty_model(write):
    files = {
        "models/s.yml": "sources: [{name: raw, tables: [{name: t, columns: [{name: a}]}]}]",
        "models/m.sql": "with s as (select * from {{ source('raw', 't') }}) select a, b from s",
        "models/z.sql": "-- To do.",
    }
    assert [gap.reason for gap in Project(write(files), engine="duckdb").gaps()] == [
        "* reads db.raw.t, whose columns are only partly known: b is read, but not listed",
        "the model holds no query",
    ]
