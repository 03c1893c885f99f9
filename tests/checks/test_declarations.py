"""The short declarations of konstruct.toml, mostly on examples/shop."""

import re
import shutil

import pytest
from konstruct import KonstructError, Project
from konstruct.checks.verdict import Checker, Request
from support import write

# A declaration, and the place and message of each finding.
DECLARED = {
    "reached": (
        'must-reach]]\nfrom = "raw_order_lines.quantity"\nto = "country_revenue.revenue"',
        [],
    ),
    "only_decides_rows": (
        'must-reach]]\nfrom = "raw_orders.status"\nto = "orders.revenue"',
        [("models/marts/orders.sql", 15, "raw_orders.status does not reach orders.revenue")],
    ),
    "reached_by_rows": (
        'must-reach]]\nfrom = "raw_orders.status"\nto = "country_revenue.customers"\nrows = true',
        [],
    ),
    "hashed_counts": (
        'never-reaches]]\nfrom = "raw_customers.email"\nto = "path:reports/"',
        [("reports/ad_audience.sql", 2, "raw_customers.email reaches ad_audience.email_hash")],
    ),
    "sanitised": (
        'never-reaches]]\nfrom = "*.email"\nto = ["ad_audience"]\nsanitisers = ["MD5"]',
        [],
    ),
    "by_rows": (
        'never-reaches]]\nfrom = "raw_orders.status"\nto = "orders"\nrows = true',
        [("models/marts/orders.sql", 18, "raw_orders.status decides rows of orders")],
    ),
    "not_by_value": ('never-reaches]]\nfrom = "raw_orders.status"\nto = "orders"', []),
    "all_allowed": (
        'only-sources]]\nfrom = "raw_order_lines"\nto = "customers.lifetime_value"',
        [],
    ),
    "allowed_midway": ('only-sources]]\nfrom = "stg_*"\nto = "orders"\nrows = true', []),
    "stranger": (
        'only-sources]]\nfrom = ["raw_order_lines.quantity", "*.unit_price_cents"]\n'
        'to = "orders.revenue"',
        [("models/marts/orders.sql", 5, "raw_order_lines.discount_cents feeds orders.revenue")],
    ),
    "stranger_by_rows": (
        'only-sources]]\nfrom = "raw_order_lines"\nto = "orders.revenue"\nrows = true',
        [("models/marts/orders.sql", 16, "raw_orders feeds orders.revenue")],
    ),
    "layered": ('never-reads]]\nlayer = "path:models/marts"\nupstream = "kind:seed"', []),
    "trespass": (
        'never-reads]]\nlayer = "path:marts"\nupstream = "stg_order*"\nignore = "stg_orders"',
        [("models/marts/orders.sql", 6, "orders reads stg_order_lines")],
    ),
    "grouped": ('grain]]\nrelation = "country_revenue"\ncolumns = ["Country"]', []),
    "wider": ('grain]]\nrelation = "orders"\ncolumns = ["order_id", "placed_on"]', []),
    "coarser": (
        'grain]]\nrelation = "orders"\ncolumns = ["placed_on", "customer_id"]',
        [("models/marts/orders.sql", 1, "not proved to have one row per customer_id, placed_on")],
    ),
    "respelt": (
        'formula]]\ncolumn = "orders.revenue"\nis = "sum((UNIT_PRICE*quantity) - discount)"',
        [],
    ),
    "to_sources": (
        'formula]]\ncolumn = "ad_audience.email_hash"\nis = "MD5(LOWER(raw_customers.email))"',
        [],
    ),
    "regrouped": (
        'formula]]\ncolumn = "orders.revenue"\nis = "sum(quantity * (unit_price - discount))"',
        [("models/marts/orders.sql", 5, "not sum(quantity * (unit_price - discount))")],
    ),
    "other_table": (
        'formula]]\ncolumn = "orders.items"\nis = "sum(stg_orders.quantity)"',
        [("models/marts/orders.sql", 4, "orders.items is SUM(stg_order_lines.quantity)")],
    ),
}
ALL = "".join(f'[[checks.{text}\nname = "{name}"\n' for name, (text, _) in DECLARED.items())


def verdict(project, folder, settings, engine="duckdb"):
    """The settings lie in a folder of their own, so that the project is not built again."""
    write(folder, {"konstruct.toml": settings})
    return Checker(folder).verdict(Request(), project._store, engine)


@pytest.fixture(scope="module")
def declared(shop, tmp_path_factory):
    return verdict(shop, tmp_path_factory.mktemp("settings"), ALL)


@pytest.mark.parametrize("name", DECLARED)
def test_a_declaration_has_just_these_findings(declared, name):
    found = [finding for finding in declared.findings if finding.check == name]
    expected = DECLARED[name][1]
    assert [(f.file, f.line) for f in found] == [(file, line) for file, line, _ in expected]
    assert all(
        words in f.message and f.proof for f, (*_, words) in zip(found, expected, strict=True)
    )
    (status,) = (check.status for check in declared.checks if check.name == name)
    assert status == ("failed" if expected else "passed")


@pytest.mark.skipif(not shutil.which("souffle"), reason="Soufflé is not on PATH")
def test_both_engines_give_the_same_verdict(shop, declared, tmp_path):
    assert verdict(shop, tmp_path, ALL, "souffle") == declared


REACH = '[[checks.never-reaches]]\nto = "orders"\n'


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("[checks]\nfan_out = true", "unknown check or key 'fan_out'. Did you mean 'fan-out'?"),
        ("[checks]\nstrikt = true", "Did you mean 'strict'?"),
        ("[checks]\nstrict = 'yes'", "`checks.strict` must be true or false"),
        ("[checks]\nfail-on = 'never'", '`checks.fail-on` must be "error" or "warning"'),
        ("[checks]\nfan-out = 'true'", "`checks.fan-out` must be true, false, or a table"),
        ("[checks.fan-out]\nstrict = true", "`strict` belongs directly under [checks]"),
        ("[checks.fan-out]\nlevel = 'warn'", "`level` of [checks.fan-out]: it must be"),
        ("[checks.fan-out]\nname = 'grain'", "'grain' is the name of another check"),
        ("[checks.fan-out]\nignore = 'ordrs'", "Did you mean orders"),
        ("[checks.sensitive-flow]\nsanitizers = []", "Did you mean 'sanitisers'?"),
        ("[checks.sensitive-flow]\nsensitive = 'tag:pi'", "Did you mean `pii`?"),
        (
            "[checks.sensitive-flow]\nsanitisers = 'md55'",
            "No query calls 'md55'. Did you mean `md5`?",
        ),
        ("[checks]\ngrain = true", "`relation` is needed"),
        (REACH + "from = []", "`from` is needed"),
        (REACH + "from = [1]", "`from` of [[checks.never-reaches]]: it must be a string"),
        (REACH + "from = 'orders'\nrows = 1", "it must be true or false"),
        (
            REACH + "from = 'orders'\n" + REACH + "from = 'customers.emial'",
            ":4: `from` of [[checks.never-reaches]]: customers has no column 'emial'. Did you",
        ),
        (REACH + "from = 'email'", "'email' is ambiguous"),
        (REACH + "from = 'stage_*'", "'stage_*' matches no column or relation"),
        (REACH + "from = 'path:models/mart'", "'path:models/mart' matches no"),
        (REACH + "from = 'models/marts'", "write 'path:models/marts'"),
        (REACH + "from = 'tags:pii'", "'tags:' is not one of tag:, meta:"),
        ("[checks.grain]\nrelation = 'orders'\ncolumns = 'order'", "has no column 'order'"),
        ("[checks.formula]\ncolumn = 'orders.*'\nis = '1'", "fits 5 names, and one is needed"),
        ("[checks.formula]\ncolumn = 'orders.items'\nis = 'sum('", "cannot be read as an SQL"),
    ],
)
def test_a_slip_is_an_error_and_never_a_pass(shop, tmp_path, settings, message):
    with pytest.raises(KonstructError, match=f"(?s)^konstruct.toml.*{re.escape(message)}"):
        verdict(shop, tmp_path, settings)


def test_a_gap_makes_inconclusive_only_what_it_could_defeat(tmp_path):
    declarations = {
        "through_the_gap": 'never-reaches]]\nfrom = "people.email"\nto = "export"',
        "beside_the_gap": 'never-reaches]]\nfrom = "people.email"\nto = "totals"',
        "perhaps_reached": 'must-reach]]\nfrom = "people.email"\nto = "export"',
        "unknown_source": 'only-sources]]\nfrom = "sales"\nto = "export"',
        "known_sources": 'only-sources]]\nfrom = "sales"\nto = "totals"',
        "perhaps_unique": 'grain]]\nrelation = "export"\ncolumns = "contact"',
        "nothing_marked": "sensitive-flow]]",
    }
    files = {
        "tables.sql": "create table people as select email from users;\n"
        "create table export as select contact from middle;\n"
        "create table totals as select sum(amount) as amount from sales;",
        "middle.sql": "create table middle as select email as contact from people where (((;",
        "konstruct.toml": "".join(f'[[checks.{t}\nname = "{n}"\n' for n, t in declarations.items()),
    }
    result = Project(write(tmp_path, files), engine="duckdb").check()
    assert result.passed
    assert result.findings == []
    assert {(doubt.check, doubt.file) for doubt in result.inconclusive} == {
        ("through_the_gap", "middle.sql"),
        ("perhaps_reached", "middle.sql"),
        ("unknown_source", "middle.sql"),
        ("perhaps_unique", "middle.sql"),
        ("nothing_marked", "konstruct.toml"),
    }
