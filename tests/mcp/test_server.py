"""Every tool, through the SDK's client and a server on stdio."""

import json
import subprocess
import sys
from functools import partial

import pytest
from anyio.from_thread import start_blocking_portal
from konstruct.mcp.bounds import MAX_CHARACTERS, bounded
from mcp import Client, StdioServerParameters
from support import write

TOTALS = "select shop_id, sum(amount) as takings from sales where state <> 'void' group by shop_id"
FILES = {
    "sources.sql": "create table shops (id int primary key);\n"
    "create table sales (id int, shop_id int references shops (id), amount int, state text);",
    "totals.sql": TOTALS,
    "definitions.yml": "terms:\n- {name: Turnover, kind: measure, status: approved,"
    " columns: totals.takings, required_filters: state <> 'void'}",
}
TOOLS = {
    *("explain", "trace", "impact", "path", "describe", "search", "query", "define", "ontology"),
    *("diff", "history", "check", "datalog"),
}


class Session:
    def __init__(self, root, portal, client):
        self.root, self.portal, self.client = root, portal, client

    def call(self, tool, arguments):
        return self.portal.call(self.client.call_tool, tool, arguments)

    def __getattr__(self, tool):
        return partial(self._result, tool)

    def _result(self, tool, **arguments):
        result = self.call(tool, arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = write(tmp_path_factory.mktemp("mcp"), FILES)
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "-C", root]
    for arguments in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Add totals"]):
        subprocess.run([*git, *arguments], check=True)
    arguments = ["-m", "konstruct", "-C", str(root), "mcp", "--no-embeddings"]
    client = Client(StdioServerParameters(command=sys.executable, args=arguments))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Session(root, portal, client)


def test_the_tools_are_declared_read_only(server):
    tools = {tool.name: tool for tool in server.portal.call(server.client.list_tools).tools}
    assert tools.keys() == TOOLS
    for tool in tools.values():
        assert (tool.annotations.read_only_hint, tool.annotations.destructive_hint) == (True, False)
        assert tool.output_schema
    assert "flows(source: Column, target: Column)" in tools["datalog"].description


def test_lineage_tools(server):
    explained = server.explain(column="takings", english=True)
    assert explained["english"]["sentence"] == "Turnover (totals.takings) is the sum of [amount]."
    assert (explained["composed"], explained["truncated"]) == ("SUM(sales.amount)", False)
    assert server.trace(name="takings")["nodes"][0]["id"] == "sales.amount"
    assert [node["id"] for node in server.impact(name="sales.amount")["nodes"]] == [
        "totals.takings"
    ]
    assert server.path(source="sales.state", target="takings")["via"] == "rows"
    assert server.describe(name="totals")["grain"][0]["columns"] == ["totals.shop_id"]


def test_business_tools(server):
    assert server.search(words="takigns")["matches"][0]["id"] == "totals.takings"
    assert server.query(question="What depends on amount?")["reach"]["id"] == "sales.amount"
    assert server.define(term="turnover")["columns"] == ["totals.takings"]
    assert [term["name"] for term in server.define()["terms"]] == ["Turnover"]
    (relationship,) = server.ontology(entity="shop")["relationships"]
    assert (relationship["child"], relationship["cardinality"]) == ("sale", "many_to_one")


def test_datalog_and_its_schema(server):
    assert "flows(source: Column, target: Column)" in str(server.datalog()["schema"])
    (row,) = server.datalog(program='q(c) :- flows("amount", c).', why=True)["outputs"]["q"]
    assert (row["c"], "totals.sql:1" in row["@why"][-1]) == ("totals.takings", True)


def test_a_cut_result_says_so_and_can_be_continued(server):
    program = "n(x) :- x = range(0, 7)."
    first, last = (server.datalog(program=program, limit=4, offset=at) for at in (0, 4))
    assert first["cut"] == [
        {"path": "outputs.n", "shown": 4, "total": 7, "unit": "items", "next_offset": 4}
    ]
    assert [row["x"] for page in (first, last) for row in page["outputs"]["n"]] == [*range(7)]
    assert "next_offset" not in last["cut"][0]
    found = server.search(words="id", limit=1, offset=1)
    assert (len(found["matches"]), found["truncated"], found["cut"][0]["next_offset"]) == (
        1,
        True,
        2,
    )


def test_the_size_is_bounded_whatever_the_limit():
    result = bounded(
        {"rows": [{"text": "x" * 20_000, "more": ["y"] * 600}] * 600}, 500, 0, ["rows"]
    )
    assert len(json.dumps(result, ensure_ascii=False)) <= MAX_CHARACTERS
    assert result["cut"][0]["next_offset"] == len(result["rows"]) > 0


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("explain", {"column": "totals.takins"}, "Did you mean totals.takings?"),
        ("explain", {}, "column"),
        ("explain", {"column": "takings", "englsh": True}, "no argument 'englsh'"),
        ("trace", {"name": "id"}, "Write one of:\n  sales.id\n  shops.id"),
        ("impact", {"name": "takings", "limit": 0}, "greater than or equal to 1"),
        ("path", {"source": "takings", "target": 5}, "valid string"),
        ("describe", {"name": "zzzzzz"}, "The search tool shows what there is"),
        ("search", {"words": "???"}, "Give some words"),
        ("query", {"question": "x" * 2000}, "at most 1000"),
        ("define", {"term": "turnovr"}, "Did you mean 'Turnover'?"),
        ("ontology", {"entity": "shp"}, "Did you mean 'shop'?"),
        ("diff", {"base": "nowhere"}, "nowhere"),
        ("diff", {"base": "--output=written"}, "--output=written"),
        ("history", {"column": "totals"}, "is a relation"),
        ("check", {"only": ["fanout"]}, "Did you mean 'fan-out'?"),
        ("datalog", {"program": "q(x) :- flws(x, _)."}, "flows"),
        ("datalog", {"program": '.include "totals.sql"'}, "cannot be included"),
        ("datalog", {"program": '.decl a(x: symbol) .input a(filename="totals.sql")'}, "be read"),
        ("datalog", {"program": 'a(1). .output a(filename="written")'}, "cannot be written"),
        ("datalog", {"program": '.pragma "output-dir" "."\na(1).'}, "does not take"),
        ("datalog", {"program": ".comp C { .decl a(x: symbol) .input a } .init c = C"}, "not take"),
        ("rename", {}, "There is no tool 'rename'"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_call_gets_an_error_to_act_on(server, tool, arguments, message):
    result = server.call(tool, arguments)
    assert result.is_error
    assert message in result.content[0].text
    assert {path.name for path in server.root.iterdir()} <= {*FILES, ".git", "konstruct-out"}


def test_an_edit_is_noticed_and_compared(server):
    assert server.check(only=["required-filter"])["passed"]
    write(server.root, {"totals.sql": TOTALS.replace("sum", "max").replace("<>", "=")})
    try:
        assert server.explain(column="takings")["composed"] == "MAX(sales.amount)"
        changes = server.diff(base="main")["changes"]
        assert {change["change"] for change in changes} == {"changed", "rows"}
        revisions = server.history(column="takings")["revisions"]
        assert [each["now"] for each in revisions] == ["SUM(sales.amount)", "MAX(sales.amount)"]
        assert server.check(only=["required-filter"])["findings"][0]["file"] == "totals.sql"
    finally:
        write(server.root, {"totals.sql": TOTALS})
