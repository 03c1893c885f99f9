"""Each case is the M of one table, with what the table's column `x` comes from."""

from pathlib import Path

import pytest
from bi_support import Lineage
from konstruct import Project
from support import write

ORDERS, OLD, CUSTOMERS, TARGETS = (
    f'Sql.Database("host", "DW"){{[Schema = "sales", Item = "{name}"]}}[Data]'
    for name in ("orders", "old_orders", "customers", "targets")
)
KEYED = f'Table.RenameColumns({CUSTOMERS}, {{"id", "k"}})'
UNDECLARED = 'Sql.Database("host", "Other"){[Schema = "dbo", Item = "t"]}[Data]'
LEVELS = '{[Name="DW",Kind="Database"]}[Data]{[Name="SALES",Kind="Schema"]}[Data]'
TABLE = '{[Name="ORDERS",Kind="Table"]}[Data]'


def as_x(table, column="id"):
    return f'Table.RenameColumns({table}, {{"{column}", "x"}})'


def added(table, formula):
    return f'Table.AddColumn({table}, "x", {formula})'


CASES = {
    # Connectors
    "snowflake": (as_x(f'Snowflake.Databases("a", "wh", [Role="r"]){LEVELS}{TABLE}'), "orders.id"),
    "bigquery": (
        as_x(
            'GoogleBigQuery.Database(){[Name="dw"]}[Data]{[Name="sales",Kind="Schema"]}[Data]'
            + TABLE
        ),
        "orders.id",
    ),
    "databricks": (
        as_x(f'Databricks.Catalogs("h", "/sql", [Catalog=null, Database=null]){LEVELS}{TABLE}'),
        "orders.id",
    ),
    "databricks_item": (
        as_x('Databricks.Catalogs("h", "/p"){[Item="orders",Schema="sales",Catalog="dw"]}[Data]'),
        "orders.id",
    ),
    "postgres": (
        as_x('PostgreSQL.Database("h:5432", "dw"){[Schema="sales",Item="orders"]}[Data]'),
        "orders.id",
    ),
    "sql_databases": (
        as_x('Sql.Databases("h"){[Name="DW"]}[Data]{[Schema="sales",Item="orders"]}[Data]'),
        "orders.id",
    ),
    "built_name": (
        as_x('Sql.Database("h", "D" & "W"){[Schema="sales",Item=Text.Lower("ORD") & "ers"]}[Data]'),
        "orders.id",
    ),
    "undeclared": (UNDECLARED, "other.dbo.t.x"),
    "file": (
        "Table.PromoteHeaders(Csv.Document(Web.Contents("
        '"https://me:hunter2@example.com/d?sig=hunter2",'
        ' [RelativePath="a.csv", Headers=[Authorization="hunter2"]])))',
        "example.com/d/a.csv.x",
    ),
    "workbook": (
        'Excel.Workbook(File.Contents("C:\\b.xlsx"), null, true){[Item="One",Kind="Sheet"]}[Data]',
        "c:/b.xlsx/one.x",
    ),
    "odbc": (as_x(f'Odbc.DataSource("dsn=a;pwd=hunter2"){LEVELS}{TABLE}'), "orders.id"),
    # Native queries
    "option": (
        'Sql.Database("h", "DW", [Query="SELECT TOP 5 [price] * quantity AS x#('
        'lf)FROM sales.orders"])',
        "option__sql.x",
    ),
    "native": (
        'Value.NativeQuery(Snowflake.Databases("a", "wh"){[Name="DW"]}[Data], "select ""NAME"" as x'
        ' from " & "sales.customers", null, [EnableFolding=true])',
        "native__sql.x",
    ),
    "whole_table": (
        as_x('Sql.Database("h", "DW", [Query="select [sales].[orders].* from [sales].[orders]"])'),
        "orders.id",
    ),
    "narrowed": (
        'Sql.Database("h", "DW", [Query="select * from (select id as x from sales.orders) o"])',
        "narrowed__sql.x",
    ),
    "model_view": (
        'AnalysisServices.Database("h", "Cube", [Query="SELECT * FROM $System.TMSCHEMA_KPIS"])',
        "cube.$system.tmschema_kpis.x",
    ),
    "stored_function": (
        'AzureDataExplorer.Contents("h", "logs", null){[Name="Recent"]}[Data]("hunter2", 7)',
        "logs.recent.x",
    ),
    # Steps
    "swap": (
        f'Table.RenameColumns({as_x(ORDERS)}, {{{{"x", "note"}}, {{"note", "x"}}}})',
        "orders.note",
    ),
    "by_case": (
        as_x(f'Table.AddColumn({ORDERS}, "Price", each [quantity])', "price"),
        "orders.price",
    ),
    "again": (added(f'Table.RemoveColumns({as_x(ORDERS)}, "x")', "each [note]"), "orders.note"),
    "row": (
        added(ORDERS, '(r) => try r[price] otherwise Record.Field(r, "id")'),
        "orders.price orders.id",
    ),
    "duplicate": (f'Table.DuplicateColumn({ORDERS}, "note", "x")', "orders.note"),
    "project": (as_x(f"{ORDERS}[[id], [note]]"), "orders.id"),
    "replace": (
        as_x(
            f'Table.ReplaceValue({ORDERS}, null, each [status], Replacer.ReplaceValue, {{"note"}})',
            "note",
        ),
        "orders.note orders.status",
    ),
    "split": (
        f'Table.SplitColumn({ORDERS}, "note", Splitter.SplitTextByDelimiter(","), {{"x", "y"}})',
        "orders.note",
    ),
    "combine": (
        f'Table.CombineColumns({ORDERS}, {{"note", "status"}}, '
        'Combiner.CombineTextByDelimiter(""), "x")',
        "orders.note orders.status",
    ),
    "grouped": (
        f'Table.Group({ORDERS}, {{"status"}}, {{{{"x", each List.Sum([price]), '
        "type nullable number}})",
        "orders.price",
    ),
    "append": (
        as_x(f"Table.Combine({{{ORDERS}, {OLD}}})", "quantity"),
        "orders.quantity old_orders.quantity",
    ),
    "append_lacking": (as_x(f"{ORDERS} & {OLD}", "price"), "orders.price"),
    "append_renamed": (
        f"Table.Combine({{{as_x(ORDERS, 'note')}, {as_x(CUSTOMERS, 'name')}}})",
        "orders.note customers.name",
    ),
    "flat_join": (
        as_x(f'Table.Join({ORDERS}, "customer_id", {KEYED}, "k")', "email"),
        "customers.email",
    ),
    "self_merge": (
        f'let t = {ORDERS}, m = Table.NestedJoin(t, "customer_id", t, "id", "n"),'
        ' r = Table.RenameColumns(m, {{"customer_id", "c"}, {"n", "o"}})'
        ' in Table.ExpandTableColumn(r, "o", {"note"}, {"x"})',
        "orders.note",
    ),
    "merge_total": (
        f'Table.AggregateTableColumn(Table.NestedJoin({CUSTOMERS}, "id", {ORDERS}, '
        '"customer_id", "o"),'
        ' "o", {{"price", List.Sum, "x"}})',
        "orders.price",
    ),
    "unpivot": (
        f'Table.UnpivotOtherColumns({TARGETS}, {{"country"}}, "quarter", "x")',
        "targets.q1 targets.q2",
    ),
    "pivot": (
        f"Table.Pivot({ORDERS}[[id], [status], [price]], List.Distinct("
        f'{ORDERS}[status]), "status", "price", List.Sum)',
        "orders.status orders.price",
    ),
    "of_column": (added(ORDERS, f"each [id] - List.Max({OLD}[id])"), "orders.id old_orders.id"),
    "either": (
        as_x(f"if Date.Day(DateTime.LocalNow()) = 1 then {OLD} else {ORDERS}"),
        "orders.id old_orders.id",
    ),
    "stand_in": (
        as_x(f'if Table.HasColumns({ORDERS}, "id") then {ORDERS} else #table({{"id"}}, {{}})'),
        "orders.id",
    ),
    "known_column": (
        f'let t = {ORDERS}[[id]] in if Table.HasColumns(t, "note") then {as_x(OLD)}'
        f" else {as_x('t')}",
        "orders.id",
    ),
    "known_text": (
        as_x(f'if Text.EndsWith("prod", "d") and {OLD} <> null then {ORDERS} else {OLD}'),
        "orders.id",
    ),
    "parent_folder": ('Csv.Document(File.Contents("d/e/../a.csv"))', "d/a.csv.x"),
    "folded": (
        f'List.Accumulate({{{{"id", "y"}}, {{"y", "x"}}}}, {ORDERS},'
        " (t, pair) => Table.RenameColumns(t, {pair}))",
        "orders.id",
    ),
    "looked_up": (
        added(
            ORDERS, f"(r) => Table.SelectRows({CUSTOMERS}, each [id] = r[customer_id]){{0}}[name]"
        ),
        "customers.name",
    ),
    "running": (
        f"let t = {ORDERS} in "
        + added("t", "(r) => List.Sum(Table.SelectRows(t, each [id] <= r[id])[price])"),
        "orders.price",
    ),
    "all_rows": (
        f'Table.ExpandTableColumn(Table.Group({ORDERS}, "status", {{"all", each _}}),'
        ' "all", {"price"}, {"x"})',
        "orders.price",
    ),
    "ranked": (
        f'Table.AddRankColumn({ORDERS}, "x", {{"price", Order.Descending}})',
        "orders.price",
    ),
    "fuzzy": (
        f'Table.ExpandTableColumn(Table.FuzzyNestedJoin({ORDERS}, "note", {CUSTOMERS}, "name",'
        ' "m"), "m", {"email"}, {"x"})',
        "customers.email",
    ),
    "by_name": (as_x('Sql.Database("h", "DW"){[Name="sales.orders"]}[Data]'), "orders.id"),
    "dataflow": (
        'PowerPlatform.Dataflows(null){[Id="Workspaces"]}[Data]{[workspaceId="1"]}[Data]'
        '{[dataflowId="2"]}[Data]{[entity="Leads",version=""]}[Data]',
        "powerplatform.leads.x",
    ),
    "list": ('SharePoint.Tables("https://h/s"){[Title="Budget"]}[Items]', "sharepoint.budget.x"),
    "typed": ('#table(type table [x = text, #"y z" = Int64.Type], {{"a", 1}})', ""),
    "other_table": ('Table.SelectColumns(duplicate, {"x"})', "duplicate__query.x"),
    "fetching": (
        added(
            ORDERS,
            'each Json.Document(Web.Contents("https://example.com?key=hunter2&n=" & [note]))',
        ),
        "orders.note",
    ),
}
# What each is told.
NOT_FOLLOWED = {
    "unknown_step": (
        f"Table.Transpose({as_x(ORDERS)})",
        "Table.Transpose: this function is not known",
    ),
    "unknown_source": ('Vendor.Open("hunter2")', "is not known to be one"),
    "late_table": (
        'Sql.Database("h", "DW"){[Schema="sales",Item=Date.ToText(DateTime.LocalNow())]}[Data]',
        "chosen only when the data is refreshed",
    ),
    "kusto": ('AzureDataExplorer.Contents("h", "db", "T | take 1")', "dialect of SQL"),
    "late_fold": (
        f"List.Accumulate(Table.ColumnNames({OLD}), {as_x(ORDERS)}, (t, name) => t)",
        "List.Accumulate: its list is known only",
    ),
    "procedure": ('Sql.Database("h", "DW", [Query="EXEC dbo.p"])', "a stored procedure returns"),
    "headers": (f"Table.PromoteHeaders({ORDERS}[[id], [note]])", "any of those before it"),
    "late_filter": (
        added(
            ORDERS, f"(r) => Table.FirstN(Table.SelectRows({OLD}, each [id] = r[id]), 1){{0}}[id]"
        ),
        "differs from row to row",
    ),
    "other_query": (
        'Table.Combine({Vendor.Query("hunter2"), #table({"y"}, {{1}})})',
        "the query that Vendor.Query is given",
    ),
    "removed": (f'Table.RemoveColumns({as_x(ORDERS)}, {{"x"}})', "x is not a column"),
    "gone": (f'Table.RemoveColumns({as_x(ORDERS)}, {{"rebate"}})', "rebate is not a column"),
    "syntax": ("let a = in a", "the M "),
    "hidden": (f"{TARGETS} oops", "where its end should be"),
    "endless": ("let f = (n) => @f(n) & @f(n) in f(1)", "repeats or nests too much"),
    "loop": ("Table.Distinct(loop)", "is not known to be one"),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {
        f"M.SemanticModel/definition/tables/{name}.tmdl": (
            f"table {name}\n\tcolumn x\n\t\tsourceColumn: x\n\tpartition p = m\n\t\tsource = {m}\n"
        )
        for name, (m, _) in (CASES | NOT_FOLLOWED).items()
    }
    files["warehouse.sql"] = (Path(__file__).parent / "project/warehouse.sql").read_text()
    return Project(write(tmp_path_factory.mktemp("m"), files))


@pytest.fixture(scope="module")
def lineage(project):
    return Lineage(project, "powerbi.m.", "dw.sales.")


def reasons(lineage, name):
    return [reason for file, _, reason in lineage.gaps if file.endswith(f"/{name}.tmdl")]


@pytest.mark.parametrize("name", CASES)
def test_a_column_comes_from(lineage, name):
    assert lineage.sources(f"{name}.x") == set(CASES[name][1].split())
    assert reasons(lineage, name) == []


@pytest.mark.parametrize("name", NOT_FOLLOWED)
def test_what_is_not_followed_is_said(lineage, name):
    assert any(NOT_FOLLOWED[name][1] in reason for reason in reasons(lineage, name))


def test_a_filter_on_the_row_at_hand_decides_the_value(lineage):
    deciders = lineage.deciders("looked_up", "filter") | lineage.deciders("looked_up", "join")
    assert deciders == {"customers.id", "orders.customer_id"}


def test_what_follows_an_unread_query_is_not_blamed(lineage):
    assert len(reasons(lineage, "other_query")) == 1


def test_a_native_query_is_read_column_by_column_in_its_own_dialect(lineage):
    assert lineage.sources("option__sql.x") == {"orders.price", "orders.quantity"}
    assert lineage.sources("native__sql.x") == {"customers.name"}


def test_a_query_that_is_not_read_is_a_gap_in_the_impact_of_the_tables_it_names(project):
    def is_shown(column):
        return any(gap.file.endswith("/hidden.tmdl") for gap in project.impact(column).gaps)

    assert is_shown("dw.sales.targets.q1")
    assert not is_shown("dw.sales.customers.email")


def test_no_secret_reaches_an_output(project, lineage):
    outputs = [path for path in (project.root / "konstruct-out").rglob("*") if path.is_file()]
    assert outputs
    assert not [path for path in outputs if b"hunter2" in path.read_bytes()]
    assert "hunter2" not in str(project.explain("fetching.x").to_dict())
