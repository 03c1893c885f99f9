"""Each loader's own files, in tests/loaders/repository."""

import duckdb
import pytest

COLUMNS = {
    "raw.billing.pg_accounts": {
        "id": "airbyte:billing.public.accounts.id",
        "email_hashed": "airbyte:billing.public.accounts.mail",
        "iban_enc": "airbyte:billing.public.accounts.iban",
    },
    "raw.billing.pg_invoices": {"total": "airbyte:billing.public.invoices.total"},
    "raw.shop_eu.carts": {"cart_id": "airbyte:billing.shop.carts.cart_id"},
    "raw.forms.responses": {
        "id": "airbyte:forms.responses.id",
        "submitted_at": "airbyte:forms.responses.submitted at",
    },
    "raw.crm.lead": {"id": "airbyte:crm.lead.id", "employer": "airbyte:crm.lead.company"},
    "raw.airbyte_internal.crm_raw__stream_lead": {
        "_airbyte_data": "airbyte:crm.lead.company airbyte:crm.lead.id"
    },
    "raw.erp_hr.staff": {"ssn": "fivetran:erp.hr.staff.ssn", "team": "fivetran:erp.hr.staff.team"},
    "raw.erp_stores.stock": {"units": "fivetran:erp.stores.stock.units"},
    "raw.ads.campaign_stats": {"cost_micros": "fivetran:ads.campaignstats.costmicros"},
    "raw.sheets.budget": {"amount": "fivetran:sheets_budget.budget.amount"},
    "raw.tap_chat.people": {
        "id": "meltano:tap_chat.users.id",
        "full_name": "meltano:tap_chat.users.first meltano:tap_chat.users.last",
        "mail_hash": "meltano:tap_chat.users.email",
    },
    "raw.tap_chat_eu.rooms": {
        "id": "meltano:tap_chat_eu.rooms.id",
        "title": "meltano:tap_chat_eu.rooms.title",
    },
    "raw.app.devices": {"model": "meltano:tap_postgres.public.devices.model"},
    "meltano:target_hubspot.people_report": {
        "id": "marts.people_report.id",
        "full_name": "marts.people_report.full_name",
    },
    "raw.store.sales_tills": {"till": "sling:postgres.sales.tills.till"},
    "raw.store.sales_items": {
        "item_id": "sling:postgres.sales.items.itemid",
        "unit_cost": "sling:postgres.sales.items.cost",
    },
    "raw.store.totals": {
        "day": "sling:postgres.sales.receipts.day",
        "tag": "sling:postgres.sales.receipts.day",
        "total": "sling:postgres.fx.rates.rate sling:postgres.sales.receipts.amount",
    },
    "raw.geo.zip_codes": {"zip": "sling:bucket.zip-codes.zip"},
    "raw.fleet.ora_vans": {
        "van_weight": "dms:fleet.ops.vans.v_weight",
        "plate": "dms:fleet.ops.vans.reg",
        "label": "dms:fleet.ops.vans.make dms:fleet.ops.vans.model",
        "seats": "dms:fleet.ops.vans.seats",
    },
    "raw.pay.slips": {"net": "dms:payroll.pay.slips.net"},
    "raw.plant.machines": {
        "serial": "lakeflow:plant.dbo.presses.serial",
        "tonnes": "lakeflow:plant.dbo.presses.tonnes",
    },
    "raw.plant_quality.faults": {"code": "lakeflow:plant.quality.faults.code"},
    "raw.hospital.wards": {"floor": "dlt:hospital.care.wards.floor"},
    "raw.weather_dataset.hourly": {"wind__speed": "dlt:meteo.readings.wind"},
    "raw.weather_dataset.stations__sensors": {"kind": "dlt:meteo.stations.sensors"},
}


@pytest.mark.parametrize("table", COLUMNS)
def test_columns_come_from_their_fields(configured, table):
    assert configured.columns(table) == COLUMNS[table]


@pytest.mark.parametrize(
    "table",
    [
        "raw.forms.themes",
        "raw.erp_hr.sickness",
        "raw.erp_audit.log",
        "raw.ads.keyword",
        "raw.app.sessions",
        "raw.store.sales_drafts",
        "raw.fleet.ora_tmp1",
        "raw.fleet.drivers",
        "raw.hospital.nurses",
    ],
)
def test_what_is_not_selected_is_not_loaded(configured, table):
    assert (table, "source") in configured.rows("relation")
    assert table not in {loaded for _, loaded in configured.rows("runs")}


@pytest.mark.parametrize(
    ("table", "field"),
    [
        ("raw.billing.pg_accounts", "airbyte:billing.public.accounts.state"),
        ("raw.tap_chat.people", "meltano:tap_chat.users.is_bot"),
        ("raw.store.sales_buyers", "sling:postgres.sales.buyers.country"),
        ("raw.pay.slips", "dms:payroll.pay.slips.year"),
        ("raw.plant.machines", "lakeflow:plant.dbo.presses.retired"),
    ],
)
def test_a_row_filter_decides_the_rows(configured, table, field):
    assert configured.filters(table) == {field}


def test_each_sync_is_a_task(configured):
    assert configured.tables("airbyte.billing") == {
        f"raw.billing.pg_{name}" for name in ("accounts", "invoices", "plans")
    }
    assert configured.tables("airbyte.shop_us") == {"raw.shop_us.carts"}
    assert configured.tables("dlt.hospital") == {"raw.hospital.wards", "hospital.beds"}
    assert ("airbyte:billing.shop.carts", "raw.shop_us.carts") in configured.rows("feeds")
    place = "lakeflow/resources/pipelines.yml", 7
    assert ("lakeflow.machines", "lakeflow", "sync", *place) in configured.rows("task")


@pytest.mark.parametrize(
    ("column", "formula"),
    [
        ("pg_accounts.email_hashed", "SHA256(public.accounts.mail)"),
        ("erp_hr.staff.ssn", "SHA256(hr.staff.ssn)"),
        ("ora_vans.label", "ops.vans.make || ' ' || ops.vans.model"),
    ],
)
def test_a_formula_reaches_into_the_source_system(configured, column, formula):
    assert configured.project.explain(column).composed == formula


def test_a_star_expands_to_the_columns_that_the_loader_lists(configured):
    assert set(configured.columns("responses")) == {"id", "submitted_at"}


def test_gaps_name_what_is_read_and_not_loaded_and_what_is_not_known(configured):
    assert {(file, line, reason.split(",")[0]) for file, line, reason in configured.gaps} == {
        ("airbyte/terraform/main.tf", 36, "airbyte.billing does not load notes"),
        ("airbyte/terraform/main.tf", 92, "the table raw.billing.tax_{region} is not known"),
        ("dms/payroll-mappings.json", 3, "dms.payroll does not load bank_code"),
        ("meltano/plugins/extractors.yml", 3, "meltano.tap_chat does not load phone"),
    }


def test_no_secret_reaches_an_output_or_the_cache(configured):
    files = [file for file in configured.root.glob("*/**/*.*") if "konstruct-out" not in file.parts]
    assert sum(file.read_text().count("hunter2") for file in files) >= 20
    assert b"ora_vans" in configured.outputs()
    assert b"hunter2" not in configured.outputs()
    # The store is compressed, so its bytes alone would not tell.
    with duckdb.connect(configured.root / "konstruct-out/facts.duckdb", read_only=True) as store:
        for (name,) in store.sql("SELECT table_name FROM duckdb_tables()").fetchall():
            assert "hunter2" not in str(store.sql(f'FROM "{name}"').fetchall())
