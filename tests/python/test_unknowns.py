"""What the repository does not determine, and what the evaluator refuses to do."""

import pytest
from python.evaluating import evaluated, texts

FILES = {
    "dags/sql/a.sql": "SELECT 1",
    "dags/sql/b.sql": "SELECT 2",
    "dags/lib/__init__.py": "from .names import *",
    "dags/lib/names.py": "TABLE = 'orders'",
    "dags/lib/cycle.py": "import main\nNAME = 'cycle'",
    "dags/tables.yml": "tables: [a, b]\npassword: hunter2",
    "dags/tables.csv": "table;token\na;hunter2\n",
    "src/dagster_shop/names.py": "TABLE = 'shop'",
    ".env": "TOKEN=abc",
}
HEAD = "import csv, glob, os, yaml\nfrom pathlib import Path\nfrom outside import ask\n"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("day = ask()\nx = f'd = {day}'", ["d = {day}"]),
        ("x = 'd = {day}'.format(day=ask())", ["d = {day}"]),
        ("x = 'd = %(day)s' % ask()", ["d = {day}"]),
        ("day = ask()\nx = ('d = ' + day).upper()", ["D = {day}"]),
        ("x = 'FROM ' + os.environ['PATH']", ["FROM {path}"]),
        ("x = os.getenv('PATH', 'dev')", ["dev"]),
        ("x = 'FROM a' if ask() else 'FROM b'", ["FROM a", "FROM b"]),
        ("x = 'FROM a'\nif ask():\n    x += ' JOIN b'", ["FROM a", "FROM a JOIN b"]),
        ("x = {'k': 'FROM a', 'j': 'FROM b'}[ask()]", ["FROM a", "FROM b"]),
        ("def f():\n    if ask():\n        return 'a'\n    return 'b'\nx = f()", ["a", "b"]),
        ("x = ''\nfor table in ask():\n    x += f'DROP {table};'", ["DROP {table};"]),
        ("x = 'a'\nwhile ask():\n    x += 'b'", ["a", "ab"]),
        ("def f(): raise OSError\ntry: x = 'a'; f()\nexcept OSError: x = 'b'", ["a", "b"]),
        ("try: x = {}['k']\nexcept KeyError: x = 'FROM b'", ["FROM b", "{k}"]),
        ("class A:\n    def __len__(self): return ask()\nx = 'a' if A() else 'b'", ["a", "b"]),
        ("import re\nx = re.sub('(a{999}){999}', '', 'a')", ["{x}"]),
        ("n = 0\nfor _ in ask(): n += 1\nx = 'a' if n == 1 else 'b'", ["a", "b"]),
        ("from dagster_shop.names import TABLE as x", ["shop"]),
        ("l = []\nfor n in ask(): l.append(n)\nx = 'a' if len(l) > 1 else 'b'", ["a", "b"]),
        ("from lib import TABLE as x", ["orders"]),
        ("import lib.names\nx = lib.names.TABLE", ["orders"]),
        ("from dags.lib.cycle import NAME as x", ["cycle"]),
        ("x = (Path(__file__).parent / 'sql' / 'a.sql').read_text()", ["SELECT 1"]),
        ("x = open(os.path.join(os.path.dirname(__file__), 'sql/b.sql')).read()", ["SELECT 2"]),
        ("x = open('/opt/airflow/dags/sql/a.sql').read()", ["SELECT 1"]),
        ("x = ' '.join(p.stem for p in Path(__file__).parent.glob('sql/*.sql'))", ["a b"]),
        ("x = ' '.join(yaml.safe_load(open('tables.yml'))['tables'])", ["a b"]),
        ("x = yaml.safe_load(open('tables.yml'))['password']", ["{password}"]),
        ("x = str(next(csv.reader(open('tables.csv'), delimiter=';')))", ["['table', 'token']"]),
        (
            "x = '%(table)s %(token)s' % next(csv.DictReader(open('tables.csv'), delimiter=';'))",
            ["a {token}"],
        ),
        ("API_KEY = 'abc'\nx = f'key {API_KEY}'", ["key {api_key}"]),
        ("x = open('../.env').read()", ["{file}"]),
        ("x = open('missing.sql').read()", ["{file}"]),
    ],
)
def test_text_keeps_what_is_known(tmp_path, code, expected):
    names, gaps = evaluated(tmp_path, HEAD + code, FILES, "dags/main.py")
    assert (texts(names["x"]), gaps) == (expected, [])


def test_file_outside_the_repository_is_not_read(tmp_path):
    (outside := tmp_path / "outside.sql").write_text("SELECT 1")
    code = f"x = open('../outside.sql').read()\ny = open({str(outside)!r}).read()"
    names, _ = evaluated(tmp_path / "repository", code)
    assert texts(names["x"]) == texts(names["y"]) == ["{file}"]


def test_text_remembers_its_lines(tmp_path):
    code = 'import inspect\nt = "a"\nx = inspect.cleandoc(f"""\n    SELECT 1\n    FROM {t}\n""")'
    text = evaluated(tmp_path, code)[0]["x"]
    assert (text, text.file, list(text.lines)) == ("SELECT 1\nFROM a", "main.py", [4, 5])


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("for a in range(9999):\n    for b in range(9999): pass", "more steps than the limit"),
        ("x = 'a' * 10**10", "past the limit of 10 MB"),
        ("x = 'a'\nwhile True: x += x", "past the limit of 10 MB"),
        ("x = [1]\nfor _ in range(99): x = [x, x]\nstr(x)", "past the limit of 10 MB"),
        ("def f(): return f()\nf()", "f calls itself too often"),
        ("exec('x = 1')", "exec or eval is not followed"),
    ],
)
def test_limit_is_a_gap_and_keeps_what_came_before(tmp_path, code, reason):
    names, gaps = evaluated(tmp_path, f"before = 1\n{code}")
    assert names["before"] == 1
    assert [line > 1 and reason in found for line, found in gaps] == [True]


def test_huge_number_is_unknown(tmp_path):
    assert texts(evaluated(tmp_path, "x = 9 ** 9 ** 9 ** 9")[0]["x"]) == ["{x}"]


def test_syntax_error_is_a_gap_at_its_line(tmp_path):
    _, gaps = evaluated(tmp_path, "x = 1\ny = (1 +\n")
    assert gaps == [(2, "this is not valid Python: '(' was never closed")]


def test_a_set_of_unknowns_is_walked_in_the_order_that_they_were_made(tmp_path):
    code = """
chosen = set()
for n in range(12):
    chosen.add(f"a{n}" if ask() else f"b{n}")
x = list(chosen)
"""
    names, _ = evaluated(tmp_path, HEAD + code)
    assert [texts(item) for item in names["x"]] == [[f"a{n}", f"b{n}"] for n in range(12)]
