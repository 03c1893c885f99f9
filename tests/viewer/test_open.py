import json
import webbrowser

from click.testing import CliRunner
from konstruct import Project
from konstruct.cli import konstruct as command
from konstruct.viewer import completion
from support import printed, write

FILES = {
    "a.sql": "create table a as select x + 1 as x, y from src;",
    "b.sql": "create table b as select x * 2 as x from a;",
    "c.sql": "create table c as select y from a;",
}


def opened(root, *arguments):
    return printed(root, "open", *arguments)


def test_a_large_project_gets_formulas_as_they_are_asked_for(view, tmp_path, monkeypatch):
    for limit in ("MAX_AWAITED", "MAX_UNASKED"):
        monkeypatch.setattr(f"konstruct.cli.open.{limit}", 2)
    Project(write(tmp_path, FILES)).build()
    viewer = view(tmp_path).go(node="b.x")
    assert viewer.text("#panel .missing code") == "konstruct open b.x"

    started = []
    monkeypatch.setattr(webbrowser, "open", lambda url: started.append(url) or True)
    assert "the formulas of 2 of 4 columns" in opened(tmp_path, "B.x")
    viewer.page.goto(*started)
    viewer.page.wait_for_selector("#panel .formula")
    assert viewer.each("#panel .formula") == [
        "a.x * 2",
        "(src.x + 1) * 2",
        "= a.x * 2",
        "= src.x + 1",
    ]
    assert viewer.go(node="c.y").each("#panel .formula") == []

    # All the rest, and in worker processes, as at a large size.
    monkeypatch.setattr(completion, "_PARALLEL_FROM", 1)
    assert "Reload the page" in opened(tmp_path, "--all")
    assert json.loads(opened(tmp_path, "--json"))["formulas"] == 4
    viewer.page.click("#panel .missing button")
    assert viewer.text("#panel .formula") == "a.y"


def test_the_page_follows_the_build(tmp_path, caplog):
    project, page = Project(write(tmp_path, FILES)), tmp_path / "konstruct-out/graph.html"
    opened(tmp_path, "--no-browser")
    completed = page.read_bytes()
    project.build()
    assert page.read_bytes() == completed

    write(tmp_path, {"b.sql": "create table b as select x * 3 as z from a where y > 0;"})
    (tmp_path / "c.sql").unlink()
    project.build()
    patched = page.read_bytes()
    assert b'data-name="formulas"' not in patched
    assert not caplog.records
    project.build(full=True)
    assert page.read_bytes() == patched

    page.write_bytes(patched[:1000])
    project.build()
    assert page.read_bytes() == patched


def test_an_unknown_name_is_an_error(shop):
    result = CliRunner().invoke(command, ["-C", str(shop), "open", "orders.revenu", "--no-browser"])
    assert result.exit_code == 2
    assert "Did you mean orders.revenue" in result.stderr


def test_a_repository_with_no_table_has_a_page(view, tmp_path):
    opened(write(tmp_path, {"nothing.sql": "-- To do."}), "--no-browser")
    assert "No query was found" in view(tmp_path).go().click("#to-tables").text("#overview")
