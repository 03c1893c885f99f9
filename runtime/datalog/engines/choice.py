"""Which engine runs."""

from functools import cache
from typing import Literal

from ..errors import SOUFFLE_INSTALL, DatalogError

ENGINES = ("auto", "souffle", "duckdb")


def choose_engine(name: str) -> Literal["souffle", "duckdb"]:
    """The engine that `name` means here: `auto` is Soufflé when a 64-bit one is on PATH."""
    if name not in ENGINES:
        raise DatalogError(f"Unknown engine `{name}`. The engines are {', '.join(ENGINES)}.")
    if name == "duckdb":
        return "duckdb"
    import shutil

    path = shutil.which("souffle")
    if path and _has_wide_numbers(path):
        return "souffle"
    if name == "auto":
        return "duckdb"
    if path:
        raise DatalogError(
            f"{path} --version does not say `Word size: 64 bits`, and narrower numbers give other "
            "answers. Use a Soufflé built with -DSOUFFLE_DOMAIN_64BIT=ON, or --engine duckdb."
        )
    raise DatalogError(
        f"Soufflé is not on PATH. Install it ({SOUFFLE_INSTALL}), or use --engine duckdb."
    )


@cache
def _has_wide_numbers(souffle: str) -> bool:
    import subprocess

    try:
        said = subprocess.run(
            [souffle, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return b"Word size: 64 bits" in said.stdout
