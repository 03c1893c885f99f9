"""Answers from real Soufflé, run on a program's text with none of our code in between.

With Soufflé on PATH, `PYTHONPATH=tests python -m datalog.oracle` records them again.
"""

import hashlib
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from datalog.generator import generate

HERE = Path(__file__).parent
PROGRAMS = sorted(HERE.glob("programs/*.dl"))
GENERATED = HERE / "generated.json"
SEEDS = range(40)

needs_souffle = pytest.mark.skipif(not shutil.which("souffle"), reason="Soufflé is not on PATH")
ENGINES = ["duckdb", pytest.param("souffle", marks=needs_souffle)]


def listing(files):
    """One text for the contents of all output files, by name."""
    return "".join(
        f"== {name}\n" + "".join(f"{line}\n" for line in sorted(text.split("\n")[:-1]))
        for name, text in sorted(files.items())
    )


def listing_of(folder):
    return listing({path.stem: path.read_bytes().decode() for path in folder.glob("*.csv")})


def souffle_answer(text):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "program.dl").write_bytes(text.encode())
        command = ["souffle", "--no-preprocessor", "--no-warn", "program.dl"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=60)
        return listing_of(folder)


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:16]


if __name__ == "__main__":
    for program in PROGRAMS:
        answer = souffle_answer(program.read_text(encoding="utf-8"))
        program.with_suffix(".expected").write_bytes(answer.encode())
    texts = map(generate, SEEDS)
    recorded = {digest(text): digest(souffle_answer(text)) for text in texts}
    GENERATED.write_text(json.dumps(recorded, indent=0) + "\n")
