"""`diff` on a dbt project: what breaks, what is reached, and what is unknown."""

import json
import shutil

import pytest
from changes.repositories import by_relation, commit, edit, git, konstruct
from changes.shop import SHOP, replaced
from konstruct import KonstructError, Project
from konstruct.changes.words.contrast import around_difference
from support import write

ORDERS, SCHEMA = "models/stg_orders.sql", "models/schema.yml"


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop")
    commit(root, SHOP)
    Project(root).build()
    return root


@pytest.fixture
def shop(committed, tmp_path):
    return shutil.copytree(committed, tmp_path / "shop")


def diff_of(root, files):
    return Project(edit(root, files)).diff()


def names(nodes):
    return {node.name for node in nodes}


def readers(diff):
    return {(c.name, f"{p.file}:{p.line}") for c in diff.changes for p in c.readers}


def test_a_change_in_a_macro_is_followed_column_by_column(shop, monkeypatch):
    # Both sides start from the last build, so neither fills a new store.
    monkeypatch.delattr("konstruct.building.filling.fill")
    diff = diff_of(shop, replaced(("macros/money.sql", "100", "1000")))
    assert by_relation(diff) == {"stg_orders": {"changed amount"}, "ledger": {"changed hundreds"}}
    assert (diff.changes[0].was, diff.changes[0].now) == (
        "raw_orders.cents / 100",
        "raw_orders.cents / 1000",
    )
    assert names(diff.downstream) == {"all_orders.amount", "paid.amount", "spending.total"}
    assert names(diff.exposures) == {"revenue_board"}
    assert diff.select == "all_orders ledger paid spending stg_orders"
    assert diff.verdict == "changed"


def test_a_lost_name_breaks_only_what_still_reads_it(shop):
    files = replaced(
        (ORDERS, "as amount", "as dollars"),
        ("models/paid.sql", "amount", "dollars as amount"),
        ("models/stg_customers.sql", "name, ", ""),
    )
    diff = diff_of(shop, files | {"models/statuses.sql": None, "models/spending.sql": None})
    assert [change.name for change in diff.changes if change.missing] == []
    assert by_relation(diff) == {
        "stg_orders": {"renamed dollars"},
        "all_orders": {"renamed dollars"},
        "stg_customers": {"removed name"},
        "statuses": {"removed status"},
        "spending": {"removed id", "removed total"},
    }
    assert readers(diff) == {
        ("stg_orders.dollars", "models/ledger.sql:2"),
        ("stg_orders.dollars", "models/schema.yml:10"),
        ("stg_orders.dollars", "tests/amounts_are_positive.sql:1"),
        ("spending.id", "models/schema.yml:26"),
        ("spending.total", "models/schema.yml:26"),
    }
    assert [c.breaking for c in diff.changes] == [bool(c.readers) for c in diff.changes]
    assert diff.verdict == "breaking"


def test_a_new_read_of_what_never_existed_is_breaking(shop):
    old = "select o.nothing, 1 as n from {{ ref('stg_orders') }} o"
    commit(shop, {"models/broken_before.sql": old})
    files = replaced(
        ("models/contacts.sql", "id, email", "id + 1 as id, email,\nphone"),
        ("models/statuses.sql", "select", "with t as (select x from {{ ref('paid') }}) select"),
        ("models/all_orders.sql", "stg_orders", "stg_odrers"),
    )
    files["models/broken_before.sql"] = old.replace("1 as", "2 as")
    done = konstruct(edit(shop, files), "diff", "--json", "--fail-on", "breaking")
    breaking = [change for change in json.loads(done.stdout)["changes"] if change["breaking"]]
    assert {c["name"].partition(".")[0]: [*c["missing"][0].values()] for c in breaking} == {
        "contacts": ["models/contacts.sql", 2, "phone is not a column of shop.main.stg_customers"],
        "statuses": ["models/statuses.sql", 1, "x is not a column of shop.main.paid"],
        "all_orders": ["models/all_orders.sql", 1, "stg_odrers is not found"],
    }
    assert (done.returncode, "contacts.phone" in {c["name"] for c in breaking}) == (1, True)


def test_a_renamed_model_is_one_change_and_its_readers_are_rebuilt(shop):
    files = replaced(("models/contacts.sql", "stg_customers", "people"))
    files |= {
        "models/stg_customers.sql": None,
        "models/people.sql": SHOP["models/stg_customers.sql"],
    }
    diff = diff_of(shop, files)
    assert [(c.change, c.was, c.now) for c in diff.changes] == [
        ("renamed", "stg_customers", "people")
    ]
    assert readers(diff) == {("people", "models/spending.sql:3")}
    assert diff.select == "contacts people spending"


def test_seeds_incremental_branches_and_yaml(shop):
    files = replaced(
        ("seeds/raw_customers.csv", "2,two", "2,Two"),
        (
            "seeds/raw_orders.csv",
            "1,1,1000,paid\n2,1,250,open\n",
            '2,1,250,"open"\r\n1,1,1000,paid\r\n',
        ),
        ("models/ledger.sql", "order_id >", "order_id >="),
        ("models/ledger.sql", "unique_key='order_id'", "meta={'owner': 'finance'}"),
        ("models/statuses.sql", "select", "{{ config(materialized='view') }} select"),
        (SCHEMA, "[paid, open]", "[paid]"),
        (SCHEMA, "each order", "every order"),
        (SCHEMA, "name: ledger\n", "name: ledger\n    config: {contract: {enforced: true}}\n"),
        (SCHEMA, "exposures:", "sources: [{name: crm, tables: [{name: leads}]}]\nexposures:"),
        (SCHEMA, "ref('spending')", "ref('statuses')"),
        (SCHEMA, "data_tests: [unique]", "tests:\n          - unique"),
    )
    diff = diff_of(shop, files)
    assert by_relation(diff) == {"raw_customers": {"rows"}, "ledger": {"rows"}}
    assert "-- in incremental runs" in next(c.now for c in diff.changes if c.name == "ledger")
    assert {(s.name, s.setting, s.was, s.now) for s in diff.settings} == {
        ("ledger", "unique_key", "order_id", None),
        ("ledger", "meta.owner", None, "finance"),
        ("ledger", "contract", None, '{"enforced": true}'),
        ("leads", "", None, "source"),
        ("statuses", "materialized", "table", "view"),
        ("stg_orders", "description", "One row for each order.", "One row for every order."),
        (
            "stg_orders.status",
            "test accepted_values",
            '{"values": ["paid", "open"]}',
            '{"values": ["paid"]}',
        ),
        ("revenue_board", "depends_on", "spending", "statuses"),
    }
    assert diff.select == (
        "contacts ledger raw_customers spending statuses stg_customers "
        "stg_orders,resource_type:test"
    )


def test_what_cannot_be_analysed_is_unknown_and_not_removed(shop, monkeypatch):
    files = replaced(
        (ORDERS, "from", "from from ("),
        ("models/contacts.sql", "\n", "{% if target.name == 'prod' %} where id > 1 {% endif %}"),
        (SCHEMA, "models:", "models: ["),
    )
    diff = diff_of(shop, files)
    assert (diff.verdict, diff.changes, diff.settings) == ("unknown", [], [])
    assert names(diff.unknown) == {"stg_orders", "contacts", SCHEMA}
    assert diff.select == "all_orders contacts ledger paid spending statuses stg_orders"

    monkeypatch.setattr(Project, "diff", lambda *_, **__: diff)
    gates = [], ["--fail-on=breaking"], ["--fail-on=any"], ["--fail-on=breaking", "--no-strict"]
    assert [konstruct(shop, "diff", *gate).returncode for gate in gates] == [0, 1, 1, 0]


def test_a_join_on_a_key_reaches_nothing_and_new_order_only_what_reads_by_position(shop):
    both = "select * from {{ ref('contacts') }} union all select 0, 'none'"
    commit(
        shop, {"models/both.sql": both, "models/same.sql": "select * from {{ ref('contacts') }}"}
    )
    files = replaced(("models/contacts.sql", "id, email", "email, id"))
    files["models/paid.sql"] = """{{ config(materialized='ephemeral') }}
        select o.order_id, o.customer, o.amount, same.status from {{ ref('stg_orders') }} o
        left join {{ ref('stg_orders') }} same on same.order_id = o.customer
        where o.status = 'paid'"""
    diff = diff_of(shop, files)
    assert by_relation(diff) == {
        "paid": {"rows", "added status"},
        "both": {"changed id", "changed email"},
    }
    assert (diff.downstream, diff.select) == ([], "both contacts paid")


def test_git_is_only_read_and_runs_nothing_that_the_repository_configures(tmp_path):
    root, ran = tmp_path / "repository", tmp_path / "ran"
    files = {f"dbt/{name}": text for name, text in SHOP.items() if name != "macros/money.sql"}
    files["dbt/models/stg_orders.sql"] = SHOP[ORDERS].replace("dollars(", "money.dollars(")
    files["dbt/models/ledger.sql"] = SHOP["models/ledger.sql"].replace("dollars(", "money.dollars(")
    base = commit(write(root, {".gitattributes": "* filter=spy diff=spy\n"}), files)
    git(root, "checkout", "-q", "-b", "topic")
    commit(root, {"dbt/models/statuses.sql": "select status from {{ ref('stg_orders') }}"})
    package = {"dbt_project.yml": "name: money", "macros/money.sql": SHOP["macros/money.sql"]}
    write(root / "dbt/dbt_packages/money", package)
    write(root, {"dbt/models/<b>`new`.sql": "select '</details>```' as note"})
    spy = write(tmp_path, {"spy": f"#!/bin/sh\ntouch {ran}\ncat\n"}) / "spy"
    spy.chmod(0o755)
    for key in (
        "core.fsmonitor",
        "filter.spy.smudge",
        "filter.spy.clean",
        "diff.spy.textconv",
        "core.pager",
    ):
        git(root, "config", key, str(spy))
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        shutil.copy2(spy, root / ".git/hooks" / hook)

    def snapshot():
        paths = (path for path in root.rglob("*") if "konstruct-out" not in path.parts)
        return {path: path.read_bytes() for path in paths if path.is_file()}

    before = snapshot()
    done = konstruct(root / "dbt", "diff", "--format", "markdown", "--fail-on", "any")
    assert (done.returncode, snapshot(), ran.exists()) == (1, before, False)
    assert done.stdout.startswith("### Changed: 1 relation added, rows changed in 1 relation.\n")
    assert "````diff\n+ '</details>```'\n````" in done.stdout
    assert done.stdout.splitlines()[-1].startswith(
        f"<sub>Compared the working tree with {base[:10]}"
    )

    done = konstruct(root / "dbt", "diff", "--head", "topic", "--json", "--fail-on", "breaking")
    (change,) = json.loads(done.stdout)["changes"]
    expected = {
        "relation": "shop.main.statuses",
        "column": None,
        "change": "rows",
        "now": None,
        "breaking": False,
    }
    assert (done.returncode, {key: change[key] for key in expected}) == (0, expected)


def test_a_bad_ref_or_folder_is_a_clear_error(committed, tmp_path):
    with pytest.raises(KonstructError, match="'--output=x' is not a commit"):
        Project(committed).diff("--output=x")
    with pytest.raises(KonstructError, match="not a git repository"):
        Project(write(tmp_path, {"a.sql": "select 1"})).diff()


def test_long_clauses_are_shown_around_their_difference():
    keys = " ".join(["key_column,"] * 20)
    was = f"GROUP BY {keys} one, {keys} last\nWHERE a"
    now = f"FROM b\nGROUP BY {keys} two, {keys} last"
    kept = " ".join(["key_column,"] * 5)
    assert around_difference(was, now) == (
        f"GROUP BY ... {kept} one, {kept} ...\nWHERE a",
        f"FROM b\nGROUP BY ... {kept} two, {kept} ...",
    )
