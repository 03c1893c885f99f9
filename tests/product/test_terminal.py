"""How answers look on a terminal and in a pipe."""

import os
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner
from konstruct.cli import COMMANDS, konstruct
from support import write

pty = pytest.importorskip("pty")
STYLE = re.compile(r"\x1b\[[\d;]*m")


@pytest.fixture
def on_terminal(monkeypatch):
    """Run a command whose standard output says that it is a terminal."""

    def run(folder, *arguments, width=60):
        monkeypatch.setenv("COLUMNS", str(width))
        with CliRunner().isolation(color=True) as (out, *_):
            sys.stdout.isatty = lambda: True
            konstruct(["-C", str(folder), *arguments], standalone_mode=False)
            return out.getvalue().decode()

    monkeypatch.delenv("NO_COLOR", raising=False)
    return run


def piped(folder, *arguments):
    return CliRunner().invoke(konstruct, ["-C", str(folder), *arguments]).output


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """Thirty models in a chain, from a sum of sixty columns, and a join that inflates five sums."""
    terms = " + ".join(f"amount_{n}" for n in range(60))
    chain = "".join(f"create view v{n + 1} as select x + 1 as x from v{n};" for n in range(30))
    sums = ", ".join(f"sum(o.{c}) as {c}" for c in "abcde")
    sql = f"""
        create view v0 as select {terms} as x from ledger; {chain}
        create table o (id int primary key, a int, b int, c int, d int, e int);
        create table i (id int, line int, primary key (id, line));
        create view totals as select {sums} from o join i on i.id = o.id;"""
    files = {"all.sql": sql, "konstruct.toml": 'dialect = "duckdb"'}
    return write(tmp_path_factory.mktemp("wide"), files)


@pytest.mark.parametrize(
    "arguments",
    [
        ["explain", "country_revenue.revenue", "--english"],
        ["impact", "raw_orders.status"],
        ["describe", "orders"],
        ["list"],
        ["check", "--list"],
    ],
    ids=" ".join,
)
def test_details_fit_the_terminal_and_lose_no_word(built_shop, on_terminal, arguments):
    shown = STYLE.sub("", on_terminal(built_shop, *arguments))
    too_wide = [line for line in shown.splitlines()[1:] if len(line) > 60 and " " in line.strip()]
    assert too_wide == []
    whole = piped(built_shop, *arguments)
    assert max(map(len, whole.splitlines())) > 60
    assert shown.split() == whole.split()


def test_no_color_leaves_no_escape_on_a_real_terminal(built_shop):
    def shown(**environment):
        ours, theirs = pty.openpty()
        command = [sys.executable, "-m", "konstruct", "-C", built_shop, "trace", "stg_orders"]
        inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        subprocess.run(command, stdout=theirs, env=inherited | environment, check=True)
        text = os.read(ours, 4096).decode()
        os.close(theirs)
        os.close(ours)
        return text

    assert "\x1b[1mstg_orders comes from" in shown()
    plain = shown(NO_COLOR="1")
    assert plain.startswith("stg_orders comes from")
    assert "\x1b" not in plain


def test_no_color_holds_for_the_schema_too(built_shop, on_terminal, monkeypatch):
    assert "\x1b" in on_terminal(built_shop, "datalog", "--schema")
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in on_terminal(built_shop, "datalog", "--schema")


@pytest.mark.parametrize("arguments", [["list"], ["datalog", "--format", "csv", "q(1)."]])
def test_a_closed_pipe_ends_the_command_quietly(built_shop, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "konstruct", "-C", built_shop, *arguments]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_long_explanation_is_cut_and_all_gives_it_whole(wide):
    cut = piped(wide, "explain", "v30.x")
    assert "and 19 more steps; --all lists them" in cut
    assert "more characters; --all prints them" in piped(wide, "explain", "v0.x")
    whole = piped(wide, "explain", "v30.x", "--all")
    assert "--all" not in whole
    assert "ledger.amount_58 + ledger.amount_59" in whole


def test_a_cut_trace_still_shows_the_sources(wide):
    sources = piped(wide, "trace", "v30.x").partition("Its sources (60)\n")[2]
    assert sources.startswith("  ledger.amount_0\n")


def test_findings_with_one_cause_are_shown_once(wide):
    shown = piped(wide, "check", "--only", "fan-out")
    assert shown.count("[fan-out]") == 1
    assert "and 4 more whose proofs end in the same step" in shown
    assert piped(wide, "check", "--only", "fan-out", "--all").count("[fan-out]") == 5


def test_datalog_cuts_its_rows_on_a_terminal_only(wide, on_terminal):
    query = "datalog", 'q(name) :- column(_, "ledger", name).'
    assert on_terminal(wide, *query).count("amount_") == 50
    assert on_terminal(wide, *query, "--all").count("amount_") == 60
    assert piped(wide, *query).count("amount_") == 60


def test_a_test_goes_by_its_dbt_name(built_shop):
    assert "  unique_orders_order_id\n" in piped(built_shop, "describe", "orders")
    route = piped(built_shop, "path", "orders.order_id", "unique_orders_order_id")
    assert "-> unique_orders_order_id" in route


def test_help_sorts_every_command_under_a_heading():
    shown = piped(".", "--help")
    assert re.findall(r"(?m)^  ([a-z]+)  ", shown) == list(COMMANDS)
    assert "\nAsk:\n  explain " in shown
    assert "Did you mean 'explain'?" in piped(".", "expain")


def test_many_warnings_are_summed_up_by_cause(tmp_path):
    stars = {f"star_{n}.sql": f"create view v{n} as select * from t{n}" for n in range(6)}
    write(tmp_path, stars | {"broken.sql": "\ncreate view w as select a from (t where"})
    for _ in ("built", "unchanged"):
        first, second, blank = piped(tmp_path, "build").partition("REPORT.md:\n")[2].split("\n")[:3]
        assert re.fullmatch(r"  6  SELECT \* over .*, as at star_0.sql:1", first)
        assert re.fullmatch(r"  1  .*, as at broken.sql:2", second)
        assert blank == ""
