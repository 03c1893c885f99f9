"""Time Konstruct against its baselines, in turn and as whole processes, and print median ratios.

    python benchmarks/speed.py [--models 2000] [--runs 5] [--engine duckdb] [--ten-times]

Absolute times vary with the machine, so each run is divided by the baseline's run beside it.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import NamedTuple

from konstruct import Project

HERE = Path(__file__).parent
COLD = "Cold build"
JINJA = "Cold build from Jinja"
UNCHANGED = "Build with nothing changed"
EDITED = "Build after one model is edited"
LOOK_UP_TARGET = 2.5
TARGETS = {COLD: 0.6, JINJA: 0.8, UNCHANGED: 0.05, EDITED: 0.2}


class Run(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process


def run(*arguments: object) -> Run:
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed.")
    return Run(time.perf_counter() - started, usage.ru_maxrss / 1024)


def make(folder: Path, models: int, *options: str) -> Path:
    run(HERE / "make_project.py", folder, "--models", models, *options)
    return folder


def build(project: Path, engine: str, *options: str) -> Run:
    return run("-m", "konstruct", "build", project, "--engine", engine, *options)


def questions(project: Path) -> dict[str, str]:
    """Return the column for each question: the one with most upstream, or most downstream."""
    probes = json.loads((project / "probes.json").read_text())
    deep, early = (f"{probes[end]['model']}.{probes[end]['column']}" for end in ("deep", "early"))
    return {"trace": deep, "impact": early, "explain": deep}


def build_edited(project: Path, engine: str) -> Run:
    """Give an early model one more condition, which moves its lines and changes its facts."""
    model = next(project.glob(f"models/**/{questions(project)['impact'].partition('.')[0]}.sql"))
    sql = model.read_text()
    model.write_text(f"select * from (\n{sql}\n) as edited where 1 < 2")
    try:
        return build(project, engine)
    finally:
        model.write_text(sql)


def check_edges(project: Path) -> None:
    with (project / "truth.csv").open(newline="") as file:
        truth = {tuple(row) for row in list(csv.reader(file))[1:]}
    found = {
        (source.rpartition(".")[2], read, target.rpartition(".")[2], written)
        for source, read, target, written, kind in Project(project).edges().values
        if kind in ("copy", "modify")
    }
    if found != truth:
        sys.exit(f"{len(found ^ truth)} value edges of {project.name} differ from truth.csv.")


def report(work: str, pairs: list[tuple[Run, Run]], target: float) -> None:
    ratios = sorted(ours.seconds / baseline.seconds for ours, baseline in pairs)
    seconds, against = (median(each.seconds for each in side) for side in zip(*pairs, strict=True))
    print(
        f"{work:34} {median(ratios):6.3f} ({ratios[0]:.3f} to {ratios[-1]:.3f}), "
        f"target {target:<4}  {seconds:6.2f} s against {against:5.2f} s, "
        f"{max(ours.megabytes for ours, _ in pairs):5.0f} MB",
        flush=True,
    )


def time_builds(compiled: Path, bare: Path, engine: str, runs: int) -> None:
    pairs = defaultdict(list)
    for _ in range(runs):
        baseline = run(HERE / "baselines.py", compiled, "lineage")
        pairs[COLD].append((build(compiled, engine, "--full"), baseline))
        pairs[UNCHANGED].append((build(compiled, engine), baseline))
        pairs[EDITED].append((build_edited(compiled, engine), baseline))
        pairs[JINJA].append((build(bare, engine, "--full"), baseline))
    for work, target in TARGETS.items():
        report(work, pairs[work], target)
    build(compiled, engine)


def time_questions(folder: Path, runs: int) -> None:
    for question, column in questions(folder).items():
        asking = ("-m", "konstruct", "-C", folder, question, column)
        pairs = [(run(*asking), run("-c", "import duckdb")) for _ in range(3 * runs)]
        report(f"{question}, in a fresh process", pairs, LOOK_UP_TARGET)
    project = Project(folder)
    for question, column in questions(folder).items():
        times = []
        for _ in range(3 * runs):
            started = time.perf_counter()
            getattr(project, question)(column)
            times.append(time.perf_counter() - started)
        print(f"{question + ', from a loaded Project':34} {median(times) * 1000:.0f} ms, target 50")
    project.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--models", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--engine", choices=["duckdb", "souffle"], default="duckdb")
    parser.add_argument("--ten-times", action="store_true", help="also build ten times the models")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compiled = make(Path(folder, "compiled"), asked.models, "--compiled")
        bare = make(Path(folder, "bare"), asked.models)
        time_builds(compiled, bare, asked.engine, asked.runs)
        if asked.ten_times:
            large = make(Path(folder, "large"), 10 * asked.models, "--compiled")
            pair = build(large, asked.engine), build(compiled, asked.engine, "--full")
            report("Ten times the models", [pair], 12)
        time_questions(compiled, asked.runs)
        for project in Path(folder).iterdir():
            check_edges(project)
    print("The value edges equal truth.csv.")


if __name__ == "__main__":
    main()
