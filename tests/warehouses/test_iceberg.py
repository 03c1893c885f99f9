"""An Iceberg catalogue in SQLite, with its tables in local files."""

import pyarrow as pa
import pytest
from konstruct import Project
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.schema import Schema
from pyiceberg.types import ListType, LongType, MapType, NestedField, StringType, StructType
from support import write
from warehouse_support import (
    CUSTOMERS,
    PAYMENTS,
    SPENDING,
    VIEW,
    assert_hides,
    assert_is_read,
    assert_is_verified,
    columns,
    reasons,
)

TEXT, NUMBER = StringType(), LongType()


def create(catalog, name, types, rows, keys=()):
    fields = [
        NestedField(at, column, kind, required=at in keys)
        for at, (column, kind) in enumerate(types.items(), 1)
    ]
    table = catalog.create_table(name, Schema(*fields, identifier_field_ids=list(keys)))
    records = [dict(zip(types, row, strict=True)) for row in rows]
    table.append(pa.Table.from_pylist(records, table.schema().as_arrow()))


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    root = tmp_path_factory.mktemp("iceberg")
    uri = f"sqlite:///{root.as_posix()}/catalog.db"
    catalog = SqlCatalog("lake", uri=uri, warehouse=(root / "data").as_uri())
    catalog.create_namespace("raw")
    home = StructType(NestedField(9, "city", TEXT))
    customers = {"id": NUMBER, "name": TEXT, "nickname": TEXT, "home": home}
    create(catalog, "raw.customers", customers, [(*r[:3], {"city": r[3]}) for r in CUSTOMERS], [1])
    create(catalog, "raw.payments", dict.fromkeys(("id", "customer", "cents"), NUMBER), PAYMENTS)
    nested = {"tags": ListType(8, TEXT), "sizes": MapType(6, TEXT, 7, NUMBER)}
    create(catalog, "raw.events", nested, [(["a", "b"], {"wide": 3})])
    files = {
        "konstruct.toml": 'dialect = "spark"\n[warehouses.lake]\ntype = "iceberg"\n'
        f'catalog_type = "sql"\nuri = "{uri}"\ns3.session-token = {{ env = "SHOP_SECRET" }}',
        "everyone.sql": "SELECT * FROM raw.customers",
        "spending.sql": SPENDING.replace("CITY", "c.home.city"),
        "large.sql": f"CREATE VIEW raw.large_payments AS {VIEW}",
        "nested.sql": "SELECT explode(tags) AS tag, sizes['wide'] AS wide FROM raw.events",
    }
    project = Project(write(root, files))
    project.build(warehouse=True)
    return project, catalog


def test_columns_nested_types_and_identifiers_are_read(lake):
    project, _ = lake
    assert_is_read(project)
    assert project.describe("events.sizes").columns[0].type.upper().startswith("MAP<")
    assert "everyone.id" in set(project.table("grain")["column"])


def test_a_sample_stays_nested(lake):
    project, _ = lake
    found = project.verify(warehouse=True)
    assert_is_verified(found)
    assert (found.skipped, len(found.models)) == ([], 4)
    assert_hides(project.root, "Private", "Oslo")


def test_changes_are_seen_and_a_lost_table_is_a_warning(lake):
    project, catalog = lake
    with catalog.load_table("raw.customers").update_schema() as update:
        update.add_column("zip", TEXT)
    for path in (project.root / "data").glob("raw*/events/metadata/*.json"):
        path.unlink()
    project.build(warehouse=True)
    assert columns(project, "everyone")[-1] == "zip"
    assert "raw.events" in reasons(project)[0]
    assert columns(project, "events") == ["tags", "sizes"]
