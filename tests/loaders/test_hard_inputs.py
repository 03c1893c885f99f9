"""Broken files, doubtful names, and a configuration that changes."""

import json

import pytest
from konstruct.extract.loaders.linking.matching import Tables
from konstruct.extract.loaders.syncs import Name
from support import write

BROKEN = {
    "tf/main.tf": ('resource "airbyte_connection" "a" {\n  password = "hunter2" ?? 1\n}\n', 2),
    "m/meltano.yml": ("plugins:\n  extractors:\n    - password: hunter2: [\n", 3),
    "sling.yaml": ("source: A\ntarget: B\nstreams:\n  a: *hunter2\n", 4),
    "dms.json": ('{"rules": [\n{"rule-type": "selection",\n"object-locator": hunter2}]}', 3),
    "export.json": ('{"sourceId": "a", "destinationId": "b",\n"token": "hunter2', 2),
    "flow.yml": ("ingestion_definition:\n  token: hunter2\n objects: 1\n", 3),
    "load.py": ("import dlt\ndlt.pipeline('p')\ntoken = hunter2 (]\n", 3),
}
DOUBLING = "".join(f'l{n + 1} = "${{local.l{n}}}${{local.l{n}}}"\n' for n in range(60))
ODD = {
    "odd/meltano.yml": "plugins: {extractors: [{name: a, inherit_from: a, select: 3, config: x}],"
    " loaders: [{name: target-postgres, config: [1]}]}\njobs: [{name: j, tasks: {a: b}}]",
    "odd/sling.yaml": "source: A\ntarget: [B]\ndefaults: 4\nstreams: {1: [2], a: {select: {x}}}",
    "odd/dms.json": '{"rules": [1, {"rule-type": "selection", "object-locator": []}]}',
    "odd/flow.yml": "ingestion_definition: {objects: [1, {table: x}, {schema: [[]]}]}",
    "loop/main.tf": 'module "m" { source = "./" }\nlocals { a = local.a }\n'
    'resource "airbyte_connection" "c" { prefix = local.a }',
    "big/main.tf": f'locals {{\nl0 = "x"\n{DOUBLING}}}\n'
    'resource "airbyte_connection" "c" { prefix = local.l60 }',
}
STREAMS = "source: {}\ntarget: W\nstreams:\n  s.t:\n    object: {}\n"
DOUBTFUL = {
    "other_database.yaml": STREAMS.format("A", "dev.one.first"),
    "no_schema.yaml": STREAMS.format("B", "'{target_schema}.second'"),
    "two.yaml": STREAMS.format("C", "'{target_schema}.twin'"),
    "quote.yaml": STREAMS.format("D", "raw.one.third") + '    select: ["\\"it\'s\\" as a"]\n',
    "uses.sql": "create view u as select a from raw.one.first; create view v as select a from "
    "raw.one.second; create view w as select x.a from raw.one.twin x, raw.two.twin y;",
}


@pytest.fixture(scope="module")
def hard(load, tmp_path_factory):
    files = {file: text for file, (text, _) in BROKEN.items()} | ODD | DOUBTFUL
    return load(write(tmp_path_factory.mktemp("hard"), files))


@pytest.mark.parametrize("file", BROKEN)
def test_a_broken_file_is_a_warning_with_its_line(hard, file):
    assert BROKEN[file][1] in {line for line, why in hard.reasons(file) if "not valid" in why}


def test_a_warning_quotes_no_secret(hard):
    assert "hunter2" not in str(hard.gaps)
    assert b"hunter2" not in hard.outputs()


def test_a_broken_file_may_hide_the_loader_of_any_source(hard):
    assert "dms.json" in {gap.file for gap in hard.project.trace("w.a").gaps}
    assert "dms.json" not in {gap.file for gap in hard.project.trace("u.a").gaps}


def test_terraform_that_grows_without_end_is_refused(hard):
    assert [why for _, why in hard.reasons("big/main.tf") if "limit" in why]


def test_a_table_that_fits_in_part_is_linked_with_a_warning(hard):
    assert hard.columns("raw.one.first") == {"a": "sling:a.s.t.a"}
    assert hard.reasons("other_database.yaml") == {
        (4, "dev.one.first is taken to be raw.one.first, though the database differs")
    }
    assert hard.columns("raw.one.second") == {"a": "sling:b.s.t.a"}
    assert len(hard.reasons("no_schema.yaml")) == 1


def test_a_name_that_fits_two_tables_is_linked_to_neither(hard):
    assert not hard.columns("raw.one.twin")
    assert "raw.one.twin or raw.two.twin" in str(hard.reasons("two.yaml"))


def test_the_nearest_of_all_the_declarations_of_a_table_counts():
    files = {"one.t": ["a/sources.yml", "c/sources.yml"], "two.t": ["b/sources.yml"]}
    assert Tables(files, files).find(Name("", "", "t"), "a/infra/main.tf").ids == ["one.t"]


def test_a_name_stays_a_name(hard):
    assert hard.columns("raw.one.third") == {"a": "sling:d.s.t.it's"}


def test_a_wildcard_over_every_schema_warns_and_leaves_the_tables_of_other_loaders(load, tmp_path):
    rule = {"rule-type": "selection", "rule-action": "include"}
    rule["object-locator"] = {"schema-name": "%", "table-name": "%"}
    sql = "create view a as select x.n, y._fivetran_id from one.x x, two.y y"
    built = load(write(tmp_path, {"all.json": json.dumps({"rules": [rule]}), "a.sql": sql}))
    assert built.rows("runs") == {("dms.all", "one.x"), ("fivetran.two", "two.y")}
    assert "wildcard over every schema" in str(built.reasons("all.json"))
