"""After any edits, a build that reuses the last one equals a build from nothing."""

import random
import shutil

import pytest
from konstruct import Project
from konstruct.datalog.patching import Patch
from support import contents, write

CHAINS, DEPTH = 6, 4
# Each takes and gives the columns id, a, b and s, and does something that others can see.
QUERIES = (
    "select id, a, b, s from {one}",
    "select * from {one}",
    "select *, a + b as extra from {one} where b > 0",
    "-- a comment\n\nselect id, b as a, a as b, s from {one}",
    "select a as id, sum(b) as a, count(*) as b, any_value(s) as s from {one} group by 1",
    "select id, a, row_number() over (partition by id order by a) as b, s from {one}",
    "select id, a, b, s from {one} where b = 1",
    "select id, a, b, {{'x': a, 'y': b}} as s from {one}",
    "select id, s.x as a, b, s from {one} where s.y > 0",
    "select l.id, l.a, r.b, l.s from {one} l left join {other} r on r.id = l.a",
    "select l.id, l.a - r.a as a, l.b, l.s from {one} l join {one} r on r.id = l.b",
    "select id, a, b, s from {one} union all select id, a, b, s from {other}",
    "select id, {{{{ scaled('a') }}}} as a, b, s from {one}",
    "{{{{ config(materialized='incremental') }}}} select id, a, b, s from {one}"
    "{{% if is_incremental() %}} where a > (select max(a) from {{{{ this }}}}) {{% endif %}}",
    "select id, a, b, s from {one} where (",
)
SCRIPTS = (
    "create table report as select id, a from m0_1; update report set a = a + 1 where id > 2;",
    "create table report (id int primary key, a int); insert into report select id, a from m1_2",
    "create view report as select * from raw.c2; select late from raw.c2",
    "drop table report",
)


class Repository:
    def __init__(self, root, seed):
        self.root, self.random = root, random.Random(seed)
        project = "name: p\nprofile: p\nconfig-version: 2\n"
        write(root, {"dbt_project.yml": project, "konstruct.toml": 'dialect = "duckdb"'})
        self.macro()
        for chain in range(CHAINS):
            self.properties(chain)
            for depth in range(DEPTH):
                self.model(chain, depth, QUERIES[:-1])

    def place(self):
        return self.random.randrange(CHAINS), self.random.randrange(DEPTH)

    def model(self, chain=None, depth=None, queries=QUERIES):
        chain, depth = self.place() if chain is None else (chain, depth)
        source = f"{{{{ source('raw{chain}', 'c{chain}') }}}}"
        inputs = [source, *(f"{{{{ ref('m{chain}_{n}') }}}}" for n in range(depth))]
        sql = self.random.choice(queries).format(one=inputs[-1], other=self.random.choice(inputs))
        for old in self.root.glob(f"models/**/m{chain}_{depth}.sql"):
            old.unlink()
        write(self.root, {f"models/m{chain}_{depth}.sql": sql})

    def properties(self, chain=None):
        chain = self.place()[0] if chain is None else chain
        test = self.random.choice(["unique", "not_null", "{unique: {config: {severity: warn}}}"])
        typed = ", ".join(f"{{name: {name}, data_type: int}}" for name in ("a", "b", "s"))
        columns = self.random.choice(["", typed, typed])
        text = f"""
sources:
  - name: raw{chain}
    schema: raw
    tables:
      - name: c{chain}
        columns: [{{name: id, data_type: int, tests: [{test}]}}, {columns}]
models:
  - {{name: m{chain}_{self.place()[1]}, columns: [{{name: a, tests: [{test}]}}]}}
exposures:
  - {{name: e{chain}, depends_on: ["ref('m{chain}_{self.place()[1]}')"]}}
"""
        write(self.root, {f"models/chain{chain}.yml": text})

    def macro(self):
        body = self.random.choice(["{{ x }} * 2", "{{ x }} * b", "{{ x }}"])
        write(self.root, {"macros/m.sql": f"{{% macro scaled(x) %}}{body}{{% endmacro %}}"})

    def script(self):
        write(self.root, {f"s{self.random.randrange(2)}.sql": self.random.choice(SCRIPTS)})

    def setting(self):
        excluded = self.random.choice(["s0.sql", "nothing", "models/moved/"])
        write(self.root, {"konstruct.toml": f'dialect = "duckdb"\nexclude = ["{excluded}"]'})

    def some_model(self):
        return self.random.choice(sorted(self.root.glob("models/**/*.sql")))

    def delete(self):
        self.some_model().unlink()

    def move(self):
        (self.root / "models/moved").mkdir(exist_ok=True)
        path = self.some_model()
        name = self.random.choice([path.name, f"renamed_{path.name}"])
        path.rename(self.root / "models/moved" / name)

    def edit(self):
        others = (self.properties, self.macro, self.script, self.setting, self.delete, self.move)
        for _ in range(self.random.choice([1, 2, 3])):
            self.random.choice([*others, *[self.model] * 9])()


def from_nothing(root, folder, engine):
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(root, folder, ignore=shutil.ignore_patterns("konstruct-out"))
    Project(folder, engine=engine).build()
    return contents(folder)


@pytest.mark.parametrize(("seed", "engine"), [(1, "duckdb"), (2, "duckdb"), (3, "auto")])
def test_an_incremental_build_equals_a_full_one(tmp_path, monkeypatch, seed, engine):
    slices, derive_slice = [], Patch._derive_slice

    def recording(*arguments):
        slices.append(derive_slice(*arguments))
        return slices[-1]

    monkeypatch.setattr(Patch, "_derive_slice", recording)
    repository = Repository(tmp_path / "edited", seed)
    project = Project(repository.root, engine=engine)
    project.build()
    for step in range(12):
        repository.edit()
        project.build()
        # A wrong row stays until something redoes it, so a later look finds it too.
        if step % 3 == 2:
            assert contents(repository.root) == from_nothing(
                repository.root, tmp_path / "new", engine
            )
    # Edits both spread downstream and stopped short.
    assert {bool(moved) for moved in slices} == {True, False}


def test_a_new_version_of_konstruct_reuses_nothing(tmp_path, monkeypatch):
    project = Project(write(tmp_path, {"v.sql": "create view v as select a from t"}))
    project.build()
    for module in ("build", "freshness"):
        monkeypatch.setattr(f"konstruct.building.{module}.code_version", lambda: "newer")
    monkeypatch.setattr("konstruct.extract.sql.linking.heads.outline", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        project.trace("v.a")
