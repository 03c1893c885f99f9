"""-F and -D."""

import subprocess

import pytest
from datalog.helpers import failure, no_build, rows
from datalog.oracle import ENGINES, needs_souffle
from konstruct.datalog.adhoc import run

OWNERS = ".decl owner(name: symbol, n: number)\n.input owner{}\n.output owner"
EXPECTED = [("Zoë", -2), ("a b", 1)]
FORMATS = [
    ("", "owner.facts", "a b\t1\nZoë\t-2\n"),
    ("", "owner.facts", "a b\t1\r\nZoë\t-2\tignored\r\na b\t+1"),
    ('(filename="o.txt", delimiter="|", headers=true)', "o.txt", "name|n\na b|1\nZoë|-2\n"),
    ("(IO=file, rfc4180=true)", "owner.facts", '"a b",1\r\nZoë,"-2"\r\n'),
    ('(columns="2:0")', "owner.facts", "1\tx\ta b\n-2\ty\tZoë\n"),
]


@pytest.mark.parametrize(("options", "name", "content"), FORMATS)
def test_input_formats(options, name, content, tmp_path):
    (tmp_path / name).write_bytes(content.encode())
    assert rows(OWNERS.format(options), fact_folder=tmp_path) == EXPECTED


@needs_souffle
@pytest.mark.parametrize(("options", "name", "content"), FORMATS)
def test_souffle_reads_those_formats_alike(options, name, content, tmp_path):
    (tmp_path / name).write_bytes(content.encode())
    (tmp_path / "p.dl").write_text(OWNERS.format(options) + "\n")
    subprocess.run(["souffle", "--no-preprocessor", "p.dl"], cwd=tmp_path, check=True)
    lines = (tmp_path / "owner.csv").read_text(encoding="utf-8").splitlines()
    assert sorted(lines) == [f"{name}\t{n}" for name, n in EXPECTED]


def test_a_byte_order_mark_and_blank_lines_change_nothing(tmp_path):
    (tmp_path / "owner.facts").write_text("a b\t1\n\n  \nZoë\t-2\n\t\n\n", encoding="utf-8-sig")
    assert rows(OWNERS.format(""), fact_folder=tmp_path) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "-F names the folder"),
        (b"a,1\n", "owner.facts:1: `owner` needs 2 values separated by tabs"),
        (b"a;1\n", 'Try `delimiter=";"`'),
        (b"name\tn\n", "(headers=true)"),
        (b"a\t1\nb\t9223372036854775808\n", "owner.facts:2: `n` is a 64-bit number"),
        ("é\t1\n".encode("utf-16"), "not UTF-8"),
        (b"a\t1\rb\t2\r", "line endings"),
    ],
)
def test_a_bad_input_file_is_explained(content, cause, tmp_path):
    if content:
        (tmp_path / "owner.facts").write_bytes(content)
    assert cause in str(failure(OWNERS.format(""), fact_folder=tmp_path))


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("model,team\norders,Finance\n", None),
        ("Team,Model\nFinance,orders\n", 'add `columns="1:0"`'),
        ("model, team\norders, Finance\nads, Sales\n", "o.facts:2: The spaces around ' Finance'"),
    ],
)
def test_a_file_that_may_not_be_read_as_it_was_meant_gets_a_note(content, note, tmp_path):
    (tmp_path / "o.facts").write_text(content)
    program = ".decl o(model: symbol, team: symbol) .input o(rfc4180=true, headers=true) .output o"
    notes = run(program, no_build, "duckdb", fact_folder=tmp_path).notes
    assert [note in each for each in notes] == [True] * bool(note)


@pytest.mark.parametrize("engine", ENGINES)
def test_rules_add_to_an_input(engine, tmp_path):
    (tmp_path / "n.facts").write_text("1\n")
    program = ".decl n(x: number) .input n\nn(x + 1) :- n(x), x < 3."
    assert rows(program, engine, fact_folder=tmp_path) == [(1,), (2,), (3,)]


def test_output_files_follow_their_options(tmp_path):
    program = """
        t("a\\t\\"b", 0.5). yes() :- t(_, _). no() :- !t(_, _).
        .output t, yes, no
        .output t(filename="t.txt", rfc4180=true, headers=true)
    """
    answer = run(program, no_build, "duckdb", output_folder=tmp_path / "new")
    assert {path.name: path.read_text() for path in (tmp_path / "new").iterdir()} == {
        "t.csv": 'a\t"b\t0.5\n',
        "t.txt": 'column1,column2\n"a\t""b",0.5\n',
        "yes.csv": "()\n",
        "no.csv": "",
    }
    (note,) = answer.notes
    assert "t.csv has values with a line break or the delimiter" in note
