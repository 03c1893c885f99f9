"""Loading facts, deriving the library, and the documents made from it."""

import subprocess
from pathlib import Path

import duckdb
import pytest
from datalog.oracle import needs_souffle
from konstruct.datalog import DatalogError, library, reference
from konstruct.datalog.cache import cached
from konstruct.datalog.derivation import derived_names, load_facts
from konstruct.datalog.engines.souffle import session
from konstruct.datalog.engines.tables import quoted, sorted_rows
from konstruct.datalog.loading import packed

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("count", [2, 500], ids=["as literals", "in bulk"])
def test_facts_become_tables_without_repeats(count):
    tags = [(f"t{i}", "a\t'\"\\\né") for i in range(count)]
    connection = duckdb.connect()
    load_facts(connection, packed({"tag": tags + tags}))
    assert sorted(connection.execute("SELECT node, tag FROM tag").fetchall()) == sorted(tags)
    assert connection.execute("FROM put_after").fetchall() == []


@pytest.mark.parametrize("count", [0, 500], ids=["as literals", "in bulk"])
@pytest.mark.parametrize("row", [("f", "f"), ("r", "f", "x"), ("r", None, 1), ("r", "\udcff", 1)])
def test_a_row_that_does_not_fit_is_refused(count, row):
    with pytest.raises(DatalogError, match="attempted"):
        packed({"attempted": [("r", "f", 1)] * count + [row]})


def test_rows_of_an_undeclared_relation_are_refused():
    with pytest.raises(DatalogError, match="`tags`"):
        packed({"tags": []})


def test_the_store_has_documented_tables_and_views_but_no_intermediates(store):
    found = dict(
        store()
        .connection.execute(
            "SELECT table_name, comment FROM duckdb_tables() "
            "UNION ALL SELECT view_name, comment FROM duckdb_views() WHERE NOT internal"
        )
        .fetchall()
    )
    for name, declaration in library.library().relations.items():
        is_kept = bool(declaration.table) or "view" in declaration.tags
        assert (name in found) == is_kept, name
        assert not is_kept or (found[name] or "") == declaration.doc


def test_a_recursive_view_works_in_plain_sql(store):
    query = "SELECT source FROM flows WHERE target = 'mart.mailing.recipient' ORDER BY 1"
    assert store().connection.execute(query).fetchall() == [
        ("mart.contacts.address",),
        ("raw.users.email",),
    ]


@needs_souffle
@pytest.mark.parametrize(
    "path",
    [ROOT / "rules/places.dl", *sorted(ROOT.glob("queries/*.dl"))],
    ids=lambda path: path.name,
)
def test_souffle_accepts_the_file_as_written(path):
    command = ["souffle", "--no-preprocessor", "--no-warn", "--show=transformed-ast", path]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stderr


@needs_souffle
def test_the_files_as_written_give_the_stored_tables(store):
    """A build hands Soufflé the rules as our parser read them, so here it reads them itself."""
    rules = library.rules()
    with store().connection.cursor() as cursor, session(cursor) as souffle:
        souffle.lines.append(f'.include "{library.library_path().as_posix()}"')
        for name in rules.input_names:
            # The file's own directive reads plain TSV, which cannot hold a tab. It gets no rows.
            (souffle.folder / f"{name}.facts").touch()
            souffle.send(name, rules.relations[name], quoted(name))
        for name in derived_names():
            souffle.request(name, rules.relations[name])
        tables = souffle.run()
        assert sorted_rows(cursor, rules.relations["value_edge"], tables["value_edge"])
        for name, table in tables.items():
            stored = sorted_rows(cursor, rules.relations[name], quoted(name))
            assert sorted_rows(cursor, rules.relations[name], table) == stored, name


def test_places_hide_nothing_of_the_library():
    assert not [name for name in library.library_with_places().relations if "." in name]


def test_the_reference_is_current():
    assert (ROOT / "docs/relations.md").read_text(encoding="utf-8") == reference.markdown(), (
        "Run: konstruct datalog --schema --format markdown > docs/relations.md"
    )


def test_the_cache_is_used_only_while_whole_and_current(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cached("x", 1, str, lambda: "first") == "first"
    assert cached("x", 1, str, lambda: "unused") == "first"
    assert cached("x", 2, str, lambda: "second") == "second"
    (file,) = tmp_path.glob("konstruct/*")
    file.write_bytes(file.read_bytes().replace(b"second", b"secant"))
    assert cached("x", 2, str, lambda: "third") == "third"
    monkeypatch.setenv("XDG_CACHE_HOME", str(file))
    assert cached("x", 2, str, lambda: "unwritable") == "unwritable"
