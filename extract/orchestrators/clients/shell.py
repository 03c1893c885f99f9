"""Commands that a task starts: dbt, loaders, SQL clients and Spark jobs."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Any

from ...python import formatting
from ...python.text import HOLE, hole
from ...python.values import options
from .. import causes
from ..dbt import commands
from ..sql_text import is_sql
from ..survey import Survey
from .bigquery import head_for

_CLIENTS = {
    "psql": "postgres",
    "snowsql": "snowflake",
    "snow": "snowflake",
    "bq": "bigquery",
    "mysql": "mysql",
    "sqlcmd": "tsql",
    "duckdb": "duckdb",
    "hive": "hive",
    "beeline": "hive",
    "spark-sql": "spark",
    "trino": "trino",
    "clickhouse-client": "clickhouse",
}
_VARIABLE = re.compile(r"\$\{(\w+)(?::?-([^{}]*))?\}|\$(\w+)")
_MAX_DEPTH = 3


def run(survey: Survey, command: Any, folder: Any = None, variables: Any = None) -> None:
    """Record what `command`, a line of shell or a list of words, does."""
    for option in options(command):
        if isinstance(option, list | tuple):
            option = shlex.join(formatting.as_text(survey.ev, options(word)[0]) for word in option)
        if isinstance(option, str):
            known = dict(variables) if isinstance(variables, dict) else {}
            start = str(folder) if isinstance(folder, str | PurePosixPath) else ""
            _script(survey, option, start, known, 0)


def _commands(text: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(
        re.sub(r"(?m)^\s*#.*|\\\n", " ", text), posix=True, punctuation_chars=";&|()\n"
    )
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    try:
        for word in lexer:
            if word.strip(";&|()\n") or not word:
                words.append(word)
            else:
                yield words
                words = []
    except ValueError:
        words.append(hole("rest"))
    yield words


def _script(survey: Survey, text: str, folder: str, variables: dict[str, Any], depth: int) -> None:
    def expand(found: re.Match[str]) -> str:
        name = found[1] or found[3]
        value = variables[name] if name in variables else survey.ev.variable(name, found[2])
        return value if isinstance(value, str) else hole(name)

    for written in _commands(text):
        words = [_VARIABLE.sub(expand, word) for word in written]
        while words and (words[0] == "export" or re.match(r"\w+=", words[0])):
            name, _, value = words.pop(0).partition("=")
            variables[name] = value
        if words[:1] == ["cd"] and len(words) > 1:
            folder = posixpath.join(folder, words[1])
        elif words[:1] not in ([], ["echo"], ["pip"]):
            _command(survey, words, folder, variables, depth)


def _command(
    survey: Survey, words: list[str], folder: str, variables: dict[str, Any], depth: int
) -> None:
    for at, word in enumerate(words):
        program, rest = posixpath.basename(word), words[at + 1 :]
        is_dbt = program in ("dbt", "dbt-ol") or (HOLE.fullmatch(program) and "dbt" in program)
        if is_dbt and commands.COMMANDS.intersection(rest):
            project = variables.get("DBT_PROJECT_DIR")
            commands.run_command(survey, rest, project if isinstance(project, str) else folder)
            return
        if program == "meltano" and {"run", "el", "elt"}.intersection(rest):
            extractors = [name for name in rest if name.startswith("tap-")]
            # With no extractor, it runs a job, unless it runs a plugin's command.
            survey.starts_sync(
                program, extractors or [name for name in rest[-1:] if ":" not in name]
            )
            return
        if program == "sling" and (flags := {"-r", "--replication"}.intersection(rest[:-1])):
            path = posixpath.join(folder, rest[rest.index(min(flags)) + 1])
            survey.starts_sync(program, survey.ev.files.locate(path, survey.ev.place.file) or path)
            return
        if program in _CLIENTS:
            _client(survey, program, rest, folder)
            return
        if program.endswith((".py", ".ipynb")):
            launch(survey, posixpath.join(folder, word), must_exist=False)
        elif depth < _MAX_DEPTH and program.endswith(".sh"):
            _script(
                survey, _read(survey, posixpath.join(folder, word)), folder, variables, depth + 1
            )
        elif depth < _MAX_DEPTH and at and re.fullmatch(r"-\w*c\w*", words[at - 1]) and " " in word:
            _script(survey, word, folder, variables, depth + 1)


def _client(survey: Survey, program: str, arguments: list[str], folder: str) -> None:
    words = [part for word in arguments for part in re.split(r"(?<=^--destination_table)=", word)]
    table = next((b for a, b in pairwise(words) if a == "--destination_table"), None)
    head = head_for(table, not {"--append_table", "--append_table=true"} & {*words}, "`")
    for word in words:
        if is_sql(word) and " " in word:
            survey.sql(word, _CLIENTS[program], head=head)
        elif (path := word.rpartition("=")[2].lstrip("<")).endswith((".sql", ".hql")):
            text = _read(survey, posixpath.join(folder, path), must_exist=True)
            survey.sql(text, _CLIENTS[program], head=head)


def _read(survey: Survey, path: str, must_exist: bool = False) -> str:
    ev = survey.ev
    text = ev.text_of(ev.files.locate(path, ev.place.file) or "")
    if text is None and must_exist:
        survey.gap(causes.MISSING_FILE, f"{posixpath.basename(path)} is not found")
    return text or ""


def launch(survey: Survey, path: Any, must_exist: bool = True) -> None:
    """Record that the task runs a script or a notebook."""
    ev, written = survey.ev, formatting.as_text(survey.ev, path)
    found = (
        ev.files.locate(written + suffix, ev.place.file) for suffix in ("", ".py", ".ipynb", ".sql")
    )
    if file := next((file for file in found if file in ev.files.files), None):
        for task in survey.tasks:
            survey.add("launches", task, file)
    elif must_exist:
        survey.gap(causes.MISSING_FILE, f"the job {posixpath.basename(written)} is not found")
