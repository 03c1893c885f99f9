"""Time `konstruct diff` beside a cold build, on a copy of a dbt project with some models changed.

    python benchmarks/diff_speed.py PROJECT [--changed 100] [--runs 3] [--engine duckdb]

Each changed model gets one of its numbers raised by one.
"""

import argparse
import random
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

NUMBER = re.compile(r"(?<=[<>*/+-] )\d+\b")


def change_models(root: Path, count: int) -> None:
    models = [
        path for path in sorted(root.glob("models/**/*.sql")) if NUMBER.search(path.read_text())
    ]
    for path in random.Random(0).sample(models, count):
        path.write_text(NUMBER.sub(lambda found: str(int(found[0]) + 1), path.read_text(), count=1))


def timed(root: Path, *arguments: str) -> tuple[float, float]:
    """Return the seconds that a command takes, on the clock and on the processor."""

    def now() -> tuple[float, float]:
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), used.ru_utime + used.ru_stime

    command = [sys.executable, "-m", "konstruct", "-C", str(root), *arguments]
    before = now()
    subprocess.run(command, check=True, capture_output=True)
    after = now()
    return after[0] - before[0], after[1] - before[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("project", type=Path)
    parser.add_argument("--changed", type=int, default=100)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--engine", default="duckdb")
    options = parser.parse_args()
    seconds = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        left_out = shutil.ignore_patterns(".git", "konstruct-out")
        root = shutil.copytree(options.project, Path(folder, "project"), ignore=left_out)
        (root / "konstruct.toml").write_text(f'engine = "{options.engine}"\n')
        git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
        for step in ("init -qb main", "add -A", "commit -qm Start"):
            subprocess.run([*git, *step.split()], cwd=root, check=True)
        for _ in range(options.runs):
            subprocess.run([*git, "checkout", "-q", "."], cwd=root, check=True)
            shutil.rmtree(root / "konstruct-out", ignore_errors=True)
            seconds["Cold build"].append(timed(root, "build"))
            change_models(root, options.changed)
            seconds["diff, built before the edits"].append(timed(root, "diff", "--json"))
            seconds["diff, built since the edits"].append(timed(root, "diff", "--json"))
            shutil.rmtree(root / "konstruct-out")
            seconds["diff, never built"].append(timed(root, "diff", "--json"))
    medians = {name: list(map(median, zip(*runs, strict=True))) for name, runs in seconds.items()}
    cold = medians["Cold build"]
    print("| Run | Seconds | Of a cold build | CPU seconds | Of a cold build |")
    print("|---|--:|--:|--:|--:|")
    for name, (clock, cpu) in medians.items():
        print(f"| {name} | {clock:.1f} | {clock / cold[0]:.2f} | {cpu:.1f} | {cpu / cold[1]:.2f} |")


if __name__ == "__main__":
    main()
