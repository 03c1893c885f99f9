"""Files as people save and write them."""

import json

import pytest
from bi_support import Lineage
from konstruct import Project
from support import write

TABLE = """table T
\tmeasure Total =
\t\t\tVAR n = SUM(T[a])
\t\t\tRETURN n
\t\tformatString: 0
\tcolumn a
\t\tsourceColumn: b
\tpartition p = m
\t\tsource =
\t\t\t\tlet s = Sql.Database("h", "d"){[Schema="s",Item="t"]}[Data]
\t\t\t\tin s
"""
SPELLINGS = {
    "plain": TABLE,
    "windows": b"\xef\xbb\xbf" + TABLE.replace("\n", "\r\n").encode(),
    "spaces": TABLE.replace("\t", "  "),
    "cased": TABLE.replace("measure", "MEASURE").replace("sourceColumn", "SourceColumn"),
    "shallow": TABLE.replace("\t\t\tVAR", "\t\tVAR").replace("\t\t\tRETURN", "\t\tRETURN"),
    "script": "createOrReplace\n" + "".join(f"\t{line}\n" for line in TABLE.splitlines()),
}
FAULTS = """table T
\tmeasure Unclosed = SUM(T[a]
\tmeasure Dangling =
\t\t\t1 +
\t\t\t[Nothing]
\tmeasure Renamed = SUM(T[old])
\tmeasure Good = SUM(T[a])
\tcolumn a = 1
\t?
relationship r
\tfromColumn: T.a
\ttoColumn: Gone.a
"""
# Written out, the last variable would have 2**60 parts.
DOUBLING = " ".join(f"VAR v{n + 1} = v{n} + v{n}" for n in range(60))
FIELD = {"Measure": {"Expression": {"SourceRef": {"Source": "t"}}, "Property": "Total"}}
GONE = {"Column": {"Expression": {"SourceRef": {"Entity": "T"}}, "Property": "Gone"}}
VISUAL = {
    "prototypeQuery": {"From": [{"Name": "t", "Entity": "T"}], "Select": [FIELD]},
    "objects": {"dataPoint": [{"selector": {"data": [GONE]}}]},
}
REPORT = {"filters": json.dumps([{"expression": GONE}]), "config": json.dumps(VISUAL)}
NAVIGATION = ['let s = #"SQL/h;d"{[Schema="s",Item="t"]}[Data]', "in s"]
STRUCTURED = {"protocol": "tds", "address": {"server": "h", "database": "d"}}
IN_JSON = {
    "dataSources": [
        {"type": "structured", "name": "SQL/h;d", "connectionDetails": STRUCTURED},
        {"name": "Old", "connectionString": "Password=hunter2;Initial Catalog=d"},
    ],
    "tables": [
        {
            "name": "T",
            "columns": [{"type": "rowNumber", "name": "N"}, {"name": "a", "sourceColumn": "b"}],
            "measures": [
                {"name": "Total", "expression": ["VAR n = SUM(T[a])", "RETURN n"]},
                {"name": "Dangling", "expression": ["1 +", "[Nothing]"]},
            ],
            "partitions": [{"name": "p", "source": {"type": "m", "expression": NAVIGATION}}],
        },
        {
            "name": "O'Neil.Ltd",
            "columns": [
                {"name": "a", "sourceColumn": "c"},
                {"type": "calculated", "name": "Near", "expression": "RELATED(T[a])"},
            ],
            "partitions": [{"source": {"query": "SELECT * FROM s.u", "dataSource": "Old"}}],
        },
    ],
    "relationships": [
        {"fromTable": "O'Neil.Ltd", "fromColumn": "a", "toTable": "T", "toColumn": "a"}
    ],
    "roles": [{"name": "R", "tablePermissions": [{"name": "T", "filterExpression": "[a] = 1"}]}],
}
BIM = json.dumps({"model": IN_JSON}, indent=2)
COMPOSITE = """table Mirror
\tcolumn a
\tmeasure Sum = EXTERNALMEASURE("Total", DOUBLE, "Link")
\tpartition p = entity
\t\tsource
\t\t\tentityName: T
\t\t\texpressionSource: Link
expression Link =
\t\tlet Cubes = Table.Combine(AnalysisServices.Database("powerbi://h/w", "Plain")[Data])
\t\tin Cubes{[Id="Model", Kind="Cube"]}[Data]
"""
FILES = {
    "near/model.tmdl": COMPOSITE,
    "published/model.tmdl": COMPOSITE.replace("Plain", "Away"),
    "json.SemanticModel/model.bim": BIM,
    "plain.SemanticModel/model.bim": "left over",
    **{f"{name}.SemanticModel/definition/tables/T.tmdl": text for name, text in SPELLINGS.items()},
    "plain.SemanticModel/TMDLScripts/Draft.tmdl": "createOrReplace\n\ttable Draft\n\t\tcolumn x\n",
    "plain.SemanticModel/definition/more.tmdl": (
        f"table T\n\tmeasure Doubled = VAR v0 = [Total] {DOUBLING} RETURN v60\n"
    ),
    "faults/model.tmdl": FAULTS,
    "Board.pbix": b"PK\x03\x04",
    "plain.pbix": b"PK\x03\x04",
    "Old.SemanticModel/model.bim": "{}",
    "Legacy.Report/definition.pbir": json.dumps(
        {"datasetReference": {"byConnection": {"connectionString": "a=b;Initial Catalog=Plain"}}}
    ),
    "Legacy.Report/report.json": json.dumps({"sections": [{"config": json.dumps(VISUAL)}]}),
    "Stale.Report/definition.pbir": json.dumps(
        {"datasetReference": {"byPath": {"path": "../spaces.SemanticModel"}}}
    ),
    "Stale.Report/report.json": json.dumps(REPORT, indent=1),
    "Thin.Report/definition.pbir": '{"datasetReference": {"byPath": {"path": "../Far.Dataset"}}}',
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(write(tmp_path_factory.mktemp("files"), FILES))


@pytest.fixture(scope="module")
def lineage(project):
    return Lineage(project, "powerbi.")


@pytest.mark.parametrize("name", [*SPELLINGS, "json"])
def test_every_spelling_gives_the_same(lineage, name):
    assert lineage.sources(f"{name}.t.total") == {f"{name}.t.a"}
    assert lineage.sources(f"{name}.t.a") == {"d.s.t.b"}


GAPS = [
    ("Board.pbix", 1, "save the file as a Power BI project (.pbip)"),
    ("Old.SemanticModel/model.bim", 1, "this JSON has no `model`"),
    ("Stale.Report/report.json", 2, "gone is not a column of powerbi.spaces.t"),
    ("Thin.Report/definition.pbir", 1, "its semantic model Far is not"),
    ("faults/model.tmdl", 2, "Unclosed: the DAX ends where a comma or ) should be"),
    ("faults/model.tmdl", 5, "there is no measure or column [Nothing]"),
    ("faults/model.tmdl", 6, "old is not a column of powerbi.faults.t"),
    ("faults/model.tmdl", 9, "neither an object nor a property"),
    ("faults/model.tmdl", 10, "from T.a to Gone.a"),
    ("json.SemanticModel/model.bim", BIM[: BIM.index("[Nothing]")].count("\n") + 1, "[Nothing]"),
    ("published/model.tmdl", 5, "the semantic model Away is not in the repository"),
]


def test_each_gap_has_its_line_and_reason(lineage):
    assert [gap[:2] for gap in lineage.gaps] == [gap[:2] for gap in GAPS]
    for (_, _, reason), (_, _, wanted) in zip(lineage.gaps, GAPS, strict=True):
        assert wanted in reason
    assert lineage.sources("faults.t.good") == {"faults.t.a"}


def test_a_model_in_json_has_its_queries_relationships_and_roles(project, lineage):
    assert lineage.columns("json.t") == {"a", "total", "dangling"}
    assert lineage.sources("json.o'neil_ltd.a") == {"d.s.u.c"}
    assert lineage.deciders("json.o'neil_ltd", "join") == {"json.t.a", "json.o'neil_ltd.a"}
    assert lineage.sources("json.r__role.t") == {"json.t.a"}
    outputs = [path for path in (project.root / "konstruct-out").rglob("*") if path.is_file()]
    assert outputs
    assert not [path for path in outputs if b"hunter2" in path.read_bytes()]


@pytest.mark.parametrize(("model", "other"), [("near", "plain"), ("published", "away")])
def test_a_composite_model_reads_the_model_that_it_names(lineage, model, other):
    assert lineage.sources(f"{model}.mirror.a") == {f"{other}.t.a"}
    assert lineage.sources(f"{model}.mirror.sum") == {f"{other}.t.total"}


def test_a_pbix_file_is_told_how_to_become_a_project(project):
    assert "File > Save as" in next(g.advice for g in project.gaps() if g.file == "Board.pbix")


def test_variables_built_on_variables_stay_small(lineage):
    assert lineage.sources("plain.t.doubled") == {"plain.t.total"}


def test_a_report_in_the_older_format_finds_its_model_by_name(lineage):
    assert lineage.sources("plain.legacy__report.t__total") == {"plain.t.total"}
