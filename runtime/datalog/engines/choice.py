"""Which engine runs."""

from typing import Literal

from ..errors import SOUFFLE_INSTALL, DatalogError

ENGINES = ("auto", "souffle", "duckdb")


def choose_engine(name: str) -> Literal["souffle", "duckdb"]:
    """The engine that `name` means here: `auto` is Soufflé when it is on PATH."""
    if name not in ENGINES:
        raise DatalogError(f"Unknown engine `{name}`. The engines are {', '.join(ENGINES)}.")
    if name == "duckdb":
        return "duckdb"
    import shutil

    if shutil.which("souffle"):
        return "souffle"
    if name == "souffle":
        raise DatalogError(
            f"Soufflé is not on PATH. Install it ({SOUFFLE_INSTALL}), or use --engine duckdb."
        )
    return "duckdb"
