"""What YAML and seeds declare."""

import pytest
import yaml
from konstruct.extract.dbt.documents import parse_yaml


def declared(read, entry, files=None):
    return read({"models/m.sql": "select 1", "models/s.yml": entry, **(files or {})})


def keys(found):
    parts = sorted(found.rows("declared_key_part"))
    return {
        (claim, tuple(c.split(".")[-1] for b, _, c in parts if b == basis), line)
        for basis, _, _, claim, _, line in found.rows("declared_key")
    }


def test_yaml_is_read_as_pyyaml_reads_it():
    text = """
        base: &base {a: 1, b: [yes, 'no', ~, 1.5, 0x10, 2024-01-02, "3", on], '1': x}
        child: {<<: *base, a: 2, 1: y}
        list: [*base, =x, '', !!str 5]
        text: >
          folded
    """
    assert parse_yaml(text) == yaml.safe_load(text)


def test_tests_in_every_spelling_declare_keys(read):
    found = declared(
        read,
        """\
        models:
          - name: m
            constraints: [{type: primary_key, columns: [a, b]}]
            tests:
              - dbt_utils.unique_combination_of_columns: {combination_of_columns: [a, c]}
              - dbt_utils.unique_combination_of_columns:
                  arguments: {combination_of_columns: [a, d]}
              - unique: {column_name: "(a || '-' || e)"}
              - unique: {column_name: "lower(a) || b"}
            columns:
              - name: A
                tests: [unique, not_null]
              - name: b
                data_tests:
                  - {test_name: unique, name: own_name, config: {where: "a > 0"}}
              - name: c
                data_tests: [unique: {severity: warn}]
              - name: d
                data_tests: [unique: {config: {enabled: false}}]
        """,
    )
    test = "the unique test on {}"
    assert keys(found) == {
        ("the primary key on {}", ("a", "b"), 3),
        (test, ("a", "c"), 5),
        (test, ("a", "d"), 6),
        (test, ("a", "e"), 8),
        (test, ("a",), 12),
        (test, ("b",), 15),
        (test, ("c",), 17),
    }
    assert found.rows("lenient") == {
        ("test.shop.own_name", "where"),
        ("test.shop.unique_m_c", "warn"),
    }


def test_a_project_can_make_all_its_tests_warnings(read):
    entry = "models: [{name: m, columns: [{name: a, tests: [unique]}]}]"
    found = declared(
        read, entry, {"dbt_project.yml": "name: shop\ndata_tests: {shop: {+severity: warn}}"}
    )
    assert found.rows("lenient") == {("test.shop.unique_m_a", "warn")}


@pytest.mark.parametrize(
    "column",
    [
        "tests: [relationships: {to: ref('p'), field: id}]",
        "data_tests: [relationships: {arguments: {to: ref('p'), field: ID}}]",
        "constraints: [{type: foreign_key, to: ref('p'), to_columns: [id]}]",
        "constraints: [{type: foreign_key, expression: 'db.{{ target.schema }}.p (id)'}]",
    ],
)
def test_foreign_keys(read, column):
    entry = f"models: [{{name: m, columns: [{{name: a, {column}}}]}}]"
    found = declared(read, entry, {"models/p.sql": "select 1"})
    assert found.rows("refers_to") == {("db.main.m.a", "db.main.p.id", "models/s.yml", 1)}


def test_descriptions_tags_and_exposures(read, shop):
    found = read({"dbt_project.yml": None})
    sales = "store.staging_zone.sales"
    assert (f"{sales}.order_id", "The number printed on the receipt.") in found.rows("description")
    assert found.rows("tag") >= {
        (sales, "shop"),
        (sales, "reviewed"),
        ("store.marts_zone.channel_totals", "shop"),
        ("store.marts_zone.channel_totals", "mart"),
        ("store.landing.contact.email", "pii"),
    }
    assert found.rows("alias") >= {
        (sales, "stg_orders"),
        ("store.landing.contact", "crm.customers"),
        ("store.analytics.people_v2", "people"),
    }
    assert found.rows("property") >= {
        ("store.analytics.scores", "language", "python"),
        ("store.landing.contact", "loader", "fivetran"),
        ("exposure.weekly_sales", "owner", "Sales team"),
    }
    assert list(found.table("store.analytics.people_v1").columns) == ["id", "full_name"]


def test_a_hook_that_changes_data_is_a_gap(read):
    found = read({"models/m.sql": "{{ config(post_hook='update {{ this }} set a = 1') }} select 1"})
    assert found.gaps == [("models/m.sql", 1, "a hook's UPDATE is not followed")]


def test_a_hook_is_a_gap_of_the_model_that_it_changes_and_of_no_other(read):
    found = read(
        {
            "dbt_project.yml": """
                name: shop
                models: {+post-hook: "insert into {{ this.schema }}.log select '{{ this }}'"}""",
            "macros/m.sql": "{% macro purge(t) %}delete from {{ t }} where old{% endmacro %}",
            "models/purged.sql": "{{ config(pre_hook='{{ purge(this) }}') }} select 1",
            "models/plain.sql": "select 1",
        }
    )
    assert {(file, reason, id) for file, _, _, reason, _, id in found.rows("warning")} == {
        ("dbt_project.yml", "a hook's INSERT is not followed", ""),
        ("models/purged.sql", "a hook's DELETE is not followed", "purged"),
    }


CSV = (
    'Id,"Net, total",on_sale,day,seen,note\n1,2.5,true,2024-01-01'
    ',2024-01-01 10:00:00,\n2,3,False,,2024-01-02,"a\nb"\n'
)


@pytest.mark.parametrize(
    "data",
    [CSV.encode(), CSV.encode("utf-8-sig"), CSV.encode("utf-16"), CSV.replace("\n", "\r").encode()],
)
def test_a_seed_gives_its_columns_and_their_types(read, data):
    table = read({"seeds/s.csv": data}).table("db.main.s")
    assert table.complete
    assert list(table.columns.items()) == [
        ("id", "INTEGER"),
        ("net, total", "DOUBLE"),
        ("on_sale", "BOOLEAN"),
        ("day", "DATE"),
        ("seen", "TIMESTAMP"),
        ("note", "TEXT"),
    ]


def test_a_title_is_not_taken_for_a_seeds_header(read):
    found = read({"seeds/s.csv": "Orders,\na,b\n1,2\n"})
    assert found.table("db.main.s").columns == {}
    assert "not the header" in found.gaps[0][2]


def test_a_seeds_config_gives_its_delimiter_and_types(read):
    seed = {"seeds/s.csv": "a;b\n1;2\n"}
    assert "delimiter" in read(seed).gaps[0][2]
    entry = "seeds: [{name: s, config: {delimiter: ';', column_types: {B: text}}}]"
    assert read({"seeds/s.yml": entry}).table("db.main.s").columns == {"a": "INTEGER", "b": "text"}


@pytest.mark.parametrize(
    "entry",
    [
        "models: 3",
        "- a\n- b",
        "models: [3, {name: m, columns: 4, config: [], tests: {a: b}, versions: 1, meta: 1}]",
        (
            "models: [{name: m, columns: [{name: 1, tests: [3, {}, ~],"
            " constraints: x, tags: {a: b}}]}]"
        ),
        "sources: [{name: s, schema: [1], tables: [{name: ~}, {name: 2, columns: {name: a}}]}]",
        "exposures: [{name: e, depends_on: 3, owner: me}]",
        "snapshots: [{name: s, relation: '}} {%', config: {unique_key: {a: b}}}]",
        "models: [{name: m, description: '{{ doc(', config: {schema: '{{ 1 / 0 }}'}}]",
        (
            "models: [{name: m, config: {meta: {wallet:"
            " 0xffffffffffffffffffffffff, day: 2024-01-01}}}]"
        ),
        "models:\n\t- name: m",
        "? [a]\n: b",
    ],
)
def test_odd_yaml_never_stops_the_build(read, entry):
    assert declared(read, entry).sql("m") == "select 1"
