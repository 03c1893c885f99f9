"""What dlt really loads into DuckDB is the oracle."""

import os
import shutil
import subprocess
import sys

import duckdb
import pytest
from support import write

PIPELINE = """
import dlt


@dlt.resource(primary_key="OrderID")
def MyOrders():
    yield {
        "OrderID": 1,
        "Total+Tax": 9.5,
        "2ndLine": "x",
        "Ship": {"zipCode": "1000", "Stops": [{"ETAHours": 3}]},
        "lineItems": [{"unitPrice": 2, "Tags": ["new"]}],
    }


@dlt.resource(name="Buyers")
def buyers():
    for code in (7, "seven"):
        yield {"Code": code, "e-mail": "a@example.com"}


@dlt.source(name="web_shop")
def shop(api_key="hunter2-default", people: str = dlt.config.value):
    buyers.table_name = people
    return MyOrders, buyers


if __name__ == "__main__":
    pipeline = dlt.pipeline(
        dlt.config["names.pipeline"],
        destination=dlt.destinations.duckdb("wh.duckdb"),
        export_schema_path="schemas",
    )
    pipeline.run(shop("hunter2-given"))
"""
SETTINGS = """
names.pipeline = "nightly"
dataset_name = "unused"
sources.people = "unused"
sources.load.web_shop = { people = "peopleList", password = "hunter2" }

[pipelines.nightly]
dataset_name = "nightly"
dataset_name_layout = "%s_data"
"""
WAREHOUSE = '[warehouses.main]\ntype = "duckdb"\npath = "wh.duckdb"\n'
# Each column that dlt makes, and the field of the code above that it holds.
FIELDS = {
    "my_orders": {
        "order_id": "myorders.orderid",
        "totalx_tax": "myorders.total+tax",
        "_2nd_line": "myorders.2ndline",
        "ship__zip_code": "myorders.ship",
    },
    "my_orders__ship__stops": {"eta_hours": "myorders.ship"},
    "my_orders__line_items": {"unit_price": "myorders.lineitems"},
    "my_orders__line_items__tags": {"value": "myorders.lineitems"},
    "people_list": {
        "code": "buyers.code",
        "code__v_text": "buyers.code",
        "e_mail": "buyers.e-mail",
    },
}


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    files = {"load.py": PIPELINE, ".dlt/config.toml": SETTINGS}
    root = write(tmp_path_factory.mktemp("dlt") / "repo", files)
    quiet = {"RUNTIME__DLTHUB_TELEMETRY": "false", "DLT_DATA_DIR": str(root.parent / "state")}
    subprocess.run([sys.executable, "load.py"], cwd=root, env=os.environ | quiet, check=True)
    return root


@pytest.fixture(scope="module")
def loaded(ran):
    """The tables and columns of data, as DuckDB lists them."""
    query = """SELECT table_name, list(column_name) FROM information_schema.columns
        WHERE table_schema = 'nightly_data' AND table_name[:4] <> '_dlt'
        AND column_name[:4] <> '_dlt' GROUP BY ALL"""
    with duckdb.connect(ran / "wh.duckdb", read_only=True) as warehouse:
        return {table: set(columns) for table, columns in warehouse.sql(query).fetchall()}


def part(ran, tmp_path, *names):
    for name in names:
        (shutil.copytree if (ran / name).is_dir() else shutil.copy)(ran / name, tmp_path / name)
    return tmp_path


def lineage(built):
    return {t.rpartition(".")[2]: built.columns(t) for t in built.tables("dlt.nightly")}


def expected(without=""):
    return {
        table: {c: f"dlt:web_shop.{field}" for c, field in fields.items() if c != without}
        for table, fields in FIELDS.items()
    }


def test_the_code_alone_tells_what_dlt_loads(ran, loaded, load, tmp_path):
    assert {table: set(fields) for table, fields in FIELDS.items()} == loaded
    built = load(part(ran, tmp_path, "load.py", ".dlt"))
    # Only the data tells that a second type gets a column of its own.
    assert lineage(built) == expected(without="code__v_text")
    assert built.tables("dlt.nightly") == {f"nightly_data.{table}" for table in loaded}
    assert not built.gaps


def test_code_and_warehouse_together(ran, load, tmp_path):
    files = {"konstruct.toml": WAREHOUSE}
    built = load(write(part(ran, tmp_path, "load.py", ".dlt", "wh.duckdb"), files))
    assert lineage(built) == expected()
    assert not built.gaps
    assert b"hunter2" not in built.outputs()
    composed = built.project.explain("my_orders.ship__zip_code").composed
    assert composed.lower().replace('"', "") == "myorders.ship.zipcode"


def test_the_stored_schema_alone(ran, loaded, load, tmp_path):
    built = load(write(part(ran, tmp_path, "wh.duckdb"), {"konstruct.toml": WAREHOUSE}))
    found = lineage(built)
    assert {table: set(columns) for table, columns in found.items()} == loaded
    assert found["people_list"]["code__v_text"] == "dlt:web_shop.buyers.code"


def test_the_exported_schema_alone(ran, loaded, load, tmp_path):
    files = {"a.sql": "create view a as select * from nightly_data.my_orders"}
    built = load(write(part(ran, tmp_path, "schemas"), files))
    assert set(built.columns("nightly_data.my_orders")) == loaded["my_orders"]
    assert set(built.columns("a")) >= loaded["my_orders"]
