import csv
import io
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import duckdb
import pytest
from click.testing import CliRunner
from konstruct import Project
from konstruct.cli import konstruct
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.facet_v2 import column_lineage_dataset as lineage
from openlineage.client.facet_v2 import schema_dataset
from openlineage.client.serde import Serde
from support import example, write

ODD = ['=cmd("x")', "a,b\nc", "<b>&amp;]]>", "\\n|{end}", "é 名`*_x_*", "c++", "-->#35;"]
SELECTED = ", ".join(f"""v as "{name.replace('"', '""')}" """ for name in ODD)
FILES = {
    "konstruct.toml": 'dialect = "duckdb"',
    "all.sql": f"""
        create table raw (id int, amount int, status text, other int);
        create table clean as select id as k, amount * 2 as v, other from raw where status = 'ok';
        create table total as select k, sum(v) as s from clean group by k;
        create table side as select other from clean;
        create table "@odd ""t"" <i>" as select {SELECTED} from clean;
        insert into guessed select x from unknown;
    """,
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write(tmp_path_factory.mktemp("exports"), FILES)


def run(root, *arguments):
    return CliRunner().invoke(konstruct, ["-C", str(root), "export", *arguments])


def export(root, *arguments):
    result = run(root, *arguments)
    assert result.exit_code == 0, result.output
    return result.stdout_bytes.decode()


def edges(root, *selectors):
    text = export(root, "csv", *(word for each in selectors for word in ("--select", each)))
    _, *rows = csv.reader(io.StringIO(text, newline=""))
    return {"{}.{} {}.{} {}".format(*row) for row in rows}


def test_selectors(root):
    into_v = {"raw.amount clean.v modify", "raw.status clean.v filter"}
    into_k = {"raw.id clean.k modify", "raw.status clean.k filter"}
    into_s = {"clean.v total.s modify", "clean.k total.s group"}
    assert edges(root, "+total.s") == into_v | into_k | into_s
    assert edges(root, "total.s") == into_s
    of_other = {"raw.other clean.other copy", "clean.other side.other copy"}
    assert edges(root, "raw.other+") == of_other
    assert edges(root, "raw.other+ total.s") == edges(root, "raw.other+", "total.s")
    assert edges(root, "+clean.other+") == of_other | {"raw.status clean.other filter"}
    # Once the rows of `clean` change, so does all that reads it.
    assert edges(root, "raw.status+") > into_s | {"clean.other side.other copy"}
    assert edges(root, '@odd "t" <i>.c++') == {"""clean.v '@odd "t" <i>.c++ modify"""}


def test_tags_and_dashboards_select_too(tmp_path):
    shop = example(tmp_path)
    tagged = Project(shop).table("tag").query("tag == 'pii'")["node"]
    assert edges(shop, "tag:pii+") == edges(shop, *(f"{node}+" for node in tagged)) != set()
    chart = export(shop, "mermaid", "--tables", "-s", "+sales_overview")
    assert set(re.findall(r'\["(\w+)"\]', chart)) == {
        *("raw_orders", "raw_order_lines", "stg_orders", "stg_order_lines"),
        *("orders", "sales_overview"),
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["csv", "-s", "+totl.s"], "Did you mean"),
        (["csv", "-s", "tag:none"], "matches no"),
        (["csv", "-s", "+"], "--select needs a name"),
        (["csv", "--tables"], "--tables is for"),
        (["csv", "-o", "no/such/folder.csv"], "cannot be written"),
    ],
)
def test_bad_requests(root, arguments, message):
    result = run(root, *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_csv_and_parquet_keep_names_and_run_no_formula(root, tmp_path):
    expected = Project(root).edges()
    assert set(ODD) < set(expected["target_column"])
    export(root, "parquet", "-o", str(tmp_path / "e.parquet"))
    assert duckdb.read_parquet(str(tmp_path / "e.parquet")).df().equals(expected)
    assert run(root, "parquet").stdout_bytes == (tmp_path / "e.parquet").read_bytes()
    _, *rows = csv.reader(io.StringIO(export(root, "csv"), newline=""))
    assert not [cell for row in rows for cell in row if cell[0] in "=+-@"]
    assert [[cell.removeprefix("'") for cell in row] for row in rows] == expected.values.tolist()


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not on PATH")
def test_graphviz_renders_every_name(root):
    drawn = subprocess.run(
        ["dot", "-Tsvg"], input=export(root, "dot").encode(), capture_output=True
    )
    assert (drawn.returncode, drawn.stderr) == (0, b"")
    picture = ElementTree.fromstring(drawn.stdout)
    texts = {text.text for text in picture.iter("{http://www.w3.org/2000/svg}text")}
    assert {name.replace("\n", "\\n") for name in ODD} | {'@odd "t" <i>', "filter"} <= texts
    assert drawn.stdout.count(b"stroke-dasharray") == 1


def test_mermaid_has_only_plain_characters_in_its_labels(root):
    chart = export(root, "mermaid", "-s", '@odd "t" <i>')
    labels = re.findall(r'^ +t\d+c\d+\["((?:[\w .,/-]|#\d+;)+)"\]$', chart, re.MULTILINE)
    assert [re.sub(r"#(\d+);", lambda m: chr(int(m[1])), each) for each in labels] == [*ODD, "v"]
    assert export(root, "mermaid", "-s", "total.s") == (
        "flowchart LR\n"
        '  subgraph t1["clean"]\n    t1c1["k"]\n    t1c2["v"]\n  end\n'
        '  subgraph t2["total"]\n    t2c1["s"]\n  end\n'
        '  t1c2 -->|"modify"| t2c1\n  t1c1 -->|"group"| t2\n'
    )


def rebuilt(event):
    """The event as OpenLineage's own client makes it, which checks each value."""

    def inputs(fields):
        return [
            lineage.InputField(
                **f
                | {"transformations": [lineage.Transformation(**t) for t in f["transformations"]]}
            )
            for f in fields
        ]

    def dataset(kind, given):
        facets, producer = {}, event["producer"]
        if found := given["facets"].get("columnLineage"):
            fields = {
                k: lineage.Fields(inputs(v["inputFields"])) for k, v in found["fields"].items()
            }
            facets["columnLineage"] = lineage.ColumnLineageDatasetFacet(
                fields, inputs(found["dataset"]), producer=producer
            )
        if found := given["facets"].get("schema"):
            fields = [schema_dataset.SchemaDatasetFacetFields(**each) for each in found["fields"]]
            facets["schema"] = schema_dataset.SchemaDatasetFacet(fields, producer=producer)
        return kind(given["namespace"], given["name"], facets=facets)

    return RunEvent(
        eventType=RunState(event["eventType"]),
        eventTime=event["eventTime"],
        producer=event["producer"],
        run=Run(**event["run"]),
        job=Job(**event["job"]),
        inputs=[dataset(InputDataset, each) for each in event["inputs"]],
        outputs=[dataset(OutputDataset, each) for each in event["outputs"]],
    )


def without_empties(value):
    if isinstance(value, dict):
        return {k: without_empties(v) for k, v in value.items() if v not in ({}, [], None)}
    return list(map(without_empties, value)) if isinstance(value, list) else value


def test_openlineage_events_are_those_of_its_own_client(root):
    text = export(root, "openlineage", "--namespace", "duckdb://shop")
    events = [json.loads(line) for line in text.splitlines()]
    assert [event["eventType"] for event in events] == ["START", "COMPLETE"] * 5
    ways = set()
    for event in events:
        assert without_empties(Serde.to_dict(rebuilt(event))) == without_empties(event)
        [output] = event["outputs"]
        facet = output["facets"]["columnLineage"]
        fields = {name: field["inputFields"] for name, field in facet["fields"].items()}
        ways |= {
            (f"{read['name']}.{read['field']}", f"{output['name']}.{name}", way["subtype"])
            for name, reads in {**fields, "": facet["dataset"]}.items()
            for read in reads
            for way in read["transformations"]
        }
    assert {way for way in ways if not way[1].startswith("guessed")} == {
        ("raw.id", "clean.k", "IDENTITY"),
        ("raw.amount", "clean.v", "TRANSFORMATION"),
        ("raw.other", "clean.other", "IDENTITY"),
        ("raw.status", "clean.", "FILTER"),
        ("clean.k", "total.k", "IDENTITY"),
        ("clean.v", "total.s", "AGGREGATION"),
        ("clean.k", "total.", "GROUP_BY"),
        ("clean.other", "side.other", "IDENTITY"),
        *(("clean.v", f'@odd "t" <i>.{name}', "IDENTITY") for name in ODD),
    }
