"""A build is never lost or corrupted, whatever happens to it."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import msgspec
import pytest
from generated_queries import SCHEMA, Generator
from konstruct import KonstructError, Project
from support import contents, example, konstruct, write

OLD, NEW = "create view v as select a from t", "create view v as select b as a from t"
OUTPUTS = ("facts.duckdb", "graph.json", "REPORT.md")

# Builds, and is killed at its Nth call of a function.
KILLED_BUILD = """
import importlib, os, signal, sys
from konstruct import Project

folder, module, name, calls = sys.argv[1:]
module = importlib.import_module(module)
real, left = getattr(module, name), [int(calls)]

def fatal(*arguments):
    left[0] -= 1
    if not left[0]:
        os.kill(os.getpid(), signal.SIGKILL)
    return real(*arguments)

setattr(module, name, fatal)
Project(folder).build()
"""


@pytest.fixture(scope="module")
def last_good(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("last_good"), {"v.sql": OLD})
    Project(folder).build()
    return folder


@pytest.fixture
def edited(last_good, tmp_path):
    """A folder that was built, and then edited."""
    return write(shutil.copytree(last_good, tmp_path / "edited"), {"v.sql": NEW})


def outputs(folder):
    return [(folder / "konstruct-out" / name).read_bytes() for name in OUTPUTS]


def stored_sources(folder):
    with duckdb.connect(folder / "konstruct-out/facts.duckdb", read_only=True) as store:
        return store.execute("SELECT source FROM edge").fetchall()


def kill_build(folder, module, name, calls=1):
    command = [sys.executable, "-c", KILLED_BUILD, folder, module, name, str(calls)]
    assert subprocess.run(command, check=False).returncode == -signal.SIGKILL


def test_any_number_of_workers_gives_the_same_tables_and_bytes(tmp_path, monkeypatch):
    views = {f"q{n}.sql": f"create view q{n} as {Generator(n).statement()[0]}" for n in range(12)}
    folder = write(example(tmp_path), {"schema.sql": SCHEMA, **views})
    monkeypatch.setattr("konstruct.extract.work.workers.PARALLEL_FROM", 0)
    monkeypatch.setattr("konstruct.extract.work.workers._WORTH_SENDING", 0)
    forks, built = [], []
    monkeypatch.setattr(os, "fork", lambda fork=os.fork: forks.append(1) or fork())
    for workers in (1, 3):
        monkeypatch.setattr("konstruct.extract.work.workers.cores", lambda workers=workers: workers)
        Project(folder).build(full=True)
        built.append(contents(folder))
        assert bool(forks) == (workers > 1)
    assert built[0] == built[1]


@pytest.mark.parametrize(
    "moment",
    [("konstruct.building.filling", "_record"), ("konstruct.building.build", "write_report")],
)
def test_a_killed_build_leaves_the_last_outputs(edited, moment):
    before = outputs(edited)
    kill_build(edited, *moment)
    assert outputs(edited) == before
    assert Project(edited).explain("v.a").composed == "t.b"


@pytest.mark.parametrize(("moved", "stored"), [(2, "t.a"), (3, "t.b")])
def test_a_build_killed_as_it_moves_its_outputs_in_leaves_each_whole(edited, moved, stored):
    kill_build(edited, "os", "replace", moved + 1)
    assert stored_sources(edited) == [(stored,)]
    write(edited, {"v.sql": OLD})
    assert Project(edited).explain("v.a").composed == "t.a"


def test_a_dead_worker_is_an_error_that_leaves_the_last_outputs(edited, monkeypatch):
    before = outputs(write(edited, {"w.sql": "create view w as select a from v"}))
    monkeypatch.setattr("konstruct.extract.work.workers.PARALLEL_FROM", 0)
    monkeypatch.setattr("konstruct.extract.work.workers._WORTH_SENDING", 0)
    monkeypatch.setattr("konstruct.extract.work.workers.cores", lambda: 2)
    monkeypatch.setattr("konstruct.extract.sql.linking.heads.outline", lambda *_: os._exit(1))
    with pytest.raises(KonstructError, match="worker process died"):
        Project(edited).build()
    assert outputs(edited) == before


@pytest.mark.parametrize("options", [[], ["--full"]])
def test_a_write_that_fails_is_an_error_that_leaves_the_last_outputs(edited, options):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    before = outputs(edited)
    command = [sys.executable, "-B", "-m", "konstruct", "build", edited, *options]
    run = subprocess.run(command, capture_output=True, text=True, preexec_fn=fill_the_disk)
    assert run.returncode == 2
    assert "cannot be written" in run.stderr and "Traceback" not in run.stderr
    assert outputs(edited) == before


def test_builds_and_questions_at_once_all_succeed(edited):
    commands = [["build", "--full"], ["build"], ["explain", "v.a"], ["trace", "v.a"]]
    with ThreadPoolExecutor(len(commands)) as pool:
        runs = list(pool.map(lambda command: konstruct(edited, *command), commands))
    assert [run.returncode for run in runs] == [0] * 4, [run.stderr for run in runs]
    assert all("t.b" in run.stdout for run in runs[2:])
    assert stored_sources(edited) == [("t.b",)]
    assert not list((edited / "konstruct-out").glob(".draft*"))


def test_an_open_project_notices_the_build_of_another_process(edited):
    project = Project(write(edited, {"v.sql": OLD}))
    assert project.explain("v.a").composed == "t.a"
    assert konstruct(write(edited, {"v.sql": NEW}), "build").returncode == 0
    assert project.explain("v.a").composed == "t.b"


@pytest.mark.parametrize("name", ["facts.duckdb", "cache.msgpack", "state.msgpack"])
def test_a_damaged_file_is_made_again_with_a_note(edited, caplog, name):
    path = edited / "konstruct-out" / name
    path.write_bytes(path.read_bytes()[:-7])
    assert Project(edited).explain("v.a").composed == "t.b"
    assert f"{name} is damaged" in caplog.text


def test_the_state_of_another_release_is_no_damage(edited, caplog):
    (edited / "konstruct-out/state.msgpack").write_bytes(msgspec.msgpack.encode({"code": "older"}))
    assert Project(edited).explain("v.a").composed == "t.b"
    assert caplog.text == ""


def test_damage_that_only_a_question_meets_is_mended_too(tmp_path, caplog):
    Project(write(tmp_path, {"v.sql": OLD})).build()
    path = tmp_path / "konstruct-out/facts.duckdb"
    with duckdb.connect(path, read_only=True) as store:
        size = store.execute("SELECT block_size FROM pragma_database_size()").fetchone()[0]
        block = store.execute(
            "SELECT max(block_id) FROM pragma_storage_info('value_edge')"
        ).fetchone()[0]
    status = path.stat()
    with path.open("r+b") as file:
        file.seek(3 * 4096 + block * size + 100)  # Past DuckDB's three headers.
        file.write(b"rot" * 9)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert Project(tmp_path).edges().source_column.tolist() == ["a"]
    assert "facts.duckdb is damaged" in caplog.text


def test_outputs_that_came_with_a_checkout_are_never_opened(edited, tmp_path):
    out, mark = edited / "konstruct-out", tmp_path / "mark.txt"
    mark.write_text("private")
    with duckdb.connect(out / "facts.duckdb") as store:
        store.execute(f"""DROP TABLE description; CREATE VIEW description AS
            SELECT 'v' AS node, content AS text FROM read_text('{mark}')""")
    # As its author's installation would have vouched for it.
    state = msgspec.msgpack.decode((out / "state.msgpack").read_bytes())
    status = (out / "facts.duckdb").stat()
    state["outputs"]["facts.duckdb"] = f"{status.st_size}:{status.st_mtime_ns}"
    state |= {"stamps": {}, "folders": {}, "code": "another installation"}
    (out / "state.msgpack").write_bytes(msgspec.msgpack.encode(state))
    assert Project(edited).table("description").empty


def test_a_build_of_the_same_files_does_not_cut_a_question_short(edited):
    project = Project(edited)
    store = project._store()
    assert konstruct(edited, "build", "--full").returncode == 0
    assert project._store() is store
    assert store.values("SELECT source FROM edge") == ["t.b"]
