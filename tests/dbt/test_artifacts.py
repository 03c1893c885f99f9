"""Compiled SQL is used only while it is current."""

import json

import pytest
from click.testing import CliRunner
from konstruct import Project
from konstruct.cli import konstruct

MACRO = "{% macro outer() %}{{ inner() }}{% endmacro %}"
INNER = "{% macro inner() %}1{% endmacro %}"
MODEL = """\
{% set extra = run_query('select 1').columns[0].values() %}
select {{ outer() }} as one, {{ var('column') }}
{% for name in extra %}, {{ name }}{% endfor %}
from {{ ref('base') }}"""
INLINED = ' __dbt__cte__base as (\nselect * from "w"."prod"."raw"\n)'
COMPILED = f"with{INLINED} \nselect 1 as one, price\n, queried\nfrom __dbt__cte__base"


def node(name, code, compiled, **more):
    return {
        "name": name,
        "alias": name,
        "resource_type": "model",
        "package_name": "shop",
        "database": "w",
        "schema": "prod",
        "relation_name": f'"w"."prod"."{name}"',
        "raw_code": code,
        "compiled_code": compiled,
    } | more


def files(version=12, **metadata):
    base = "{{ config(materialized='ephemeral') }} select * from raw"
    manifest = {
        "metadata": {
            "dbt_schema_version": f"https://schemas.getdbt.com/dbt/manifest/v{version}.json",
            "dbt_version": "1.9.0",
            "adapter_type": "postgres",
        }
        | (metadata or {"project_name": "shop"}),
        "nodes": {
            "model.shop.base": node("base", base, "select * from raw", relation_name=None),
            "model.shop.m": node(
                "m",
                MODEL,
                COMPILED,
                extra_ctes=[{"id": "model.shop.base", "sql": INLINED}],
                depends_on={"macros": ["macro.shop.outer"], "nodes": ["model.shop.base"]},
            ),
        },
        "macros": {
            f"macro.{package}.{name}": {"name": name, "package_name": package, "macro_sql": text}
            for package, name, text in [
                ("shop", "outer", MACRO),
                ("shop", "inner", INNER),
                ("absent", "two", "{% macro two() %}2{% endmacro %}"),
            ]
        },
    }
    return {
        "dbt_project.yml": "name: shop\nvars: {column: price}",
        "macros/m.sql": MACRO + INNER,
        "models/base.sql": base,
        "models/m.sql": MODEL,
        "target/manifest.json": json.dumps(manifest),
    }


def origin(found):
    return next(row[2:] for row in found.rows("dbt_model") if row[0].split(".")[-1] == "m")


def test_current_sql_is_used_with_its_ephemeral_parent_taken_out(read):
    found = read(files())
    script = found.script("m")
    assert found.sql("m") == "select 1 as one, price , queried from w.prod.base"
    assert (script.dialect, origin(found), found.gaps) == ("postgres", ("compiled", ""), [])
    assert (script.line(2), script.line(4)) == (2, 4)


def test_a_manifest_of_dbt_1_5_is_known_by_the_hash_of_its_project(read):
    chosen = files(9, project_id="fb54f3c5992b96d001bb16e8e92d968d")
    chosen["docs/manifest.json"] = chosen.pop("target/manifest.json")
    assert origin(read(chosen)) == ("compiled", "")


def test_a_package_uses_the_manifest_of_the_project_that_tests_it(read):
    assert origin(read(files(project_name="shop_tests"))) == ("compiled", "")


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        ({"models/m.sql": MODEL + " where true"}, "its file changed"),
        ({"macros/m.sql": MACRO + INNER.replace("1", "2")}, "the macro inner changed"),
        ({"dbt_project.yml": "name: shop\nvars: {column: cost}"}, "its vars changed"),
        ({"models/base.sql": None}, "base was removed or disabled"),
    ],
)
def test_stale_sql_is_rendered_instead(read, edit, reason):
    found = read(files() | edit)
    assert origin(found) == ("rendered", reason)
    assert "queried" not in found.sql("m")


def test_an_edited_ephemeral_parent_is_never_read_from_its_childs_sql(read):
    found = read(files() | {"models/base.sql": "{{ config(alias='moved') }} select 1 as price"})
    assert (found.sql("moved"), found.sql("m").split()[-1]) == ("select 1 as price", "w.prod.moved")


def test_line_ends_make_nothing_stale(read):
    assert (
        origin(read(files() | {"models/m.sql": MODEL.replace("\n", "\r\n").encode()}))[0]
        == "compiled"
    )


def test_no_compiled_keeps_the_manifests_names_and_macros(read):
    found = read(files() | {"models/new.sql": "select {{ absent.two() }}"}, compiled=False)
    assert (origin(found), found.sql("new")) == (("rendered", ""), "select 2")
    assert found.relations == {"w.prod.base", "w.prod.m", "w.prod.new"}


@pytest.mark.parametrize(
    ("manifest", "reason"),
    [('{"nodes": {"a"', "truncated"), (files(8)["target/manifest.json"], "before dbt 1.5")],
)
def test_a_bad_manifest_is_a_warning(read, manifest, reason):
    found = read(files() | {"target/manifest.json": manifest})
    assert reason in found.gaps[-1][2]
    assert origin(found) == ("rendered", "")


def test_another_projects_public_model_is_a_source(read):
    chosen = files()
    manifest = json.loads(chosen["target/manifest.json"])
    manifest["nodes"]["model.core.shared"] = node("shared", "", None, package_name="core")
    chosen["target/manifest.json"] = json.dumps(manifest)
    found = read(chosen | {"models/new.sql": "select * from {{ ref('core', 'shared') }}"})
    assert (found.sql("new"), found.gaps) == ("select * from w.prod.shared", [])
    assert ("w.prod.shared", "source", "target/manifest.json", 1) in found.rows("declared")


def test_another_programs_manifest_is_no_project(read):
    found = read({"dbt_project.yml": None, "web/manifest.json": '{"name": "app"}'})
    assert not any(found.inputs.facts.rows.values())


def test_status_names_what_is_stale_and_the_sql_overrules_the_catalog(write):
    columns = {"gone": {"type": "text", "index": 1}, "price": {"type": "numeric", "index": 2}}
    catalog = json.dumps({"nodes": {"model.shop.base": {"columns": columns}}})
    root = write(
        files() | {"target/catalog.json": catalog, "models/base.sql": "select price from raw"}
    )
    known = Project(root).table("has_column")
    assert known[known.relation == "w.prod.base"].set_index("name").type.get("price") == "numeric"
    assert "gone" not in set(known.name)

    write({"macros/m.sql": MACRO + INNER.replace("1", "2")})
    status = json.loads(CliRunner().invoke(konstruct, ["-C", root, "status", "--json"]).stdout)
    assert status["changed"] == ["macros/m.sql"]
    (project,) = status["projects"]
    assert [(stale["file"], stale["reason"]) for stale in project["stale"]] == [
        ("models/base.sql", "its file changed"),
        ("models/m.sql", "the macro inner changed"),
    ]
    text = CliRunner().invoke(konstruct, ["-C", root, "status"]).stdout
    assert "The build is current." in text and "the macro inner changed" in text


def test_status_names_a_stale_catalog_entry(write):
    catalog = json.dumps({"nodes": {"model.shop.m": {"columns": {"gone": {}}}}})
    root = write({"models/m.sql": "select 1 as a", "target/catalog.json": catalog})
    status = json.loads(CliRunner().invoke(konstruct, ["-C", root, "status", "--json"]).stdout)
    assert status["projects"][0]["stale_in_catalog"] == ["db.main.m"]
