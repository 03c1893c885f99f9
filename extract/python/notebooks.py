"""Jupyter and Databricks notebooks, as pieces of plain Python."""

import json
import re
from collections.abc import Iterator

# `%run other` becomes a call of this, which brings in the other notebook's names.
RUN = "__run_notebook__"
# In place of the cells of a notebook that cannot be read. It does not parse.
BROKEN = "the notebook is not the JSON that Jupyter saves"
_DATABRICKS = "# Databricks notebook source"
_CELL_BREAK = re.compile(r"^# COMMAND -{5,}.*$", re.MULTILINE)
_MARKS = re.compile(r"^# DBTITLE.*|^#[ \xa0]MAGIC[ \xa0]?", re.MULTILINE)
_MAGIC = re.compile(r"\s*%%?([\w-]+)")
_SHELL_LINE = re.compile(r"^(\s*)(?:%[a-z]\w*(?=\s|$)|![a-z/.]).*$", re.MULTILINE)
_OTHER_LANGUAGES = {"md", "md-sandbox", "scala", "r", "sh", "bash", "fs", "html", "configure"}


def cells(file: str, text: str) -> Iterator[tuple[int, str]]:
    """Yield each piece of Python with its first line. One that does not parse spoils no other."""
    if file.endswith(".ipynb"):
        yield from ((line, _python(code)) for line, code in _jupyter(text))
    elif text.startswith(_DATABRICKS):
        line = 1
        for code in _CELL_BREAK.split(text):
            if "MAGIC" in code:
                code = re.sub(_MARKS, "", code.removeprefix(_DATABRICKS))
            yield line, _python(code)
            line += code.count("\n")
    else:
        yield 1, text


def _jupyter(text: str) -> Iterator[tuple[int, str]]:
    try:
        notebook = json.loads(text)
        language = notebook.get("metadata", {}).get("language_info", {}).get("name", "python")
        found = [(cell["cell_type"], "".join(cell["source"])) for cell in notebook["cells"]]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        yield 1, BROKEN
        return
    # Jupyter saves each line of a cell on a line of its own, after the key.
    starts = re.finditer(r'^ {0,12}"source": (\[$)?', text, re.MULTILINE)
    line, seen = 1, 0
    for kind, code in found:
        if start := next(starts, None):
            line, seen = line + text.count("\n", seen, start.start()), start.start()
        is_code = kind not in ("markdown", "raw")
        if is_code and (language in ("python", "sql") or _MAGIC.match(code)):
            is_sql = language == "sql" and not _MAGIC.match(code)
            yield line + bool(start and start[1]), "%sql " * is_sql + code


def _python(code: str) -> str:
    magic = _MAGIC.match(code)
    if not magic:
        return _SHELL_LINE.sub(r"\1pass", code)
    before, rest = "\n" * magic[0].count("\n"), code[magic.end() :]
    if magic[1] in ("sql", "sparksql"):
        escaped = rest.replace("\\", "\\\\").replace('"', '\\"')
        return f'{before}spark.sql("""{escaped}""")'
    if magic[1] == "run" and rest.split():
        return f"{before}{RUN}({rest.split()[0].strip(chr(34))!r})"
    if magic[1] in _OTHER_LANGUAGES:
        return ""
    return before + "\n" + _SHELL_LINE.sub(r"\1pass", rest.partition("\n")[2])
