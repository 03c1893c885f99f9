"""Databricks notebooks, exported as SQL source."""

import re

from .results import UNSUPPORTED, Unparsed

CELL_BREAK = "-- COMMAND -----"
_LANGUAGE = re.compile(r"\s*%(sql|python|scala|r|md|md-sandbox|sh|fs|run|pip)(?=\s|$)")
_MOVES_DATA = re.compile(r"\bsql\(|saveAsTable|insertInto|writeTo|toTable|TempView\(")


def is_notebook(text: str) -> bool:
    return "-- MAGIC" in text or CELL_BREAK in text or text.startswith(("-- Databricks", "%"))


def sql_cells(text: str) -> tuple[str, list[Unparsed]]:
    """Blank all but the SQL cells, and report those in other languages that move data."""
    lines, gaps = text.split("\n"), []
    language = ""  # none yet in this cell
    for index, line in enumerate(lines):
        if line.startswith(CELL_BREAK):
            language = ""
            continue
        code = line.removeprefix("-- MAGIC")
        if not language and (magic := _LANGUAGE.match(code)):
            language, code = magic[1], code[magic.end() :]
        elif not language and line.strip() and not line.startswith("--"):
            language = "default"
        if language == "sql":
            lines[index] = code
        elif language not in ("", "default"):
            lines[index] = ""
        if language in ("python", "scala", "r") and _MOVES_DATA.search(code):
            gaps.append(Unparsed(index + 1, UNSUPPORTED, f"a %{language} cell is not followed"))
            language = "reported"
    return "\n".join(lines), gaps
