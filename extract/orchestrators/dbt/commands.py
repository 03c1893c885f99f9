"""dbt's command line, and the project that a command runs."""

import posixpath
import re
from collections import defaultdict
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from ...python.files import ancestors
from ...python.text import HOLE
from .. import causes
from ..selection import Selection
from ..survey import Survey
from .selectors import Parser

if TYPE_CHECKING:
    from ...dbt.project import Project

COMMANDS = {"run", "build", "seed", "snapshot", "test"}
_FLAGS = {"-s": "--select", "-m": "--select", "--models": "--select", "--model": "--select"}
_FLAGS |= {
    "--resource-types": "--resource-type",
    "--exclude-resource-types": "--exclude-resource-type",
}
_TAKE_A_VALUE = re.compile(
    r"-t|--(?:target|vars|threads|profile|\w+-dir|[\w-]+-path|(?:defer-)?state|log-[\w-]+|selector"
    r"|indirect-selection|event-time-\w+|sample|warn-error-options)"
)
_TAKE_MANY = ("--select", "--exclude", "--resource-type", "--exclude-resource-type")


def find_project(survey: Survey, folder: Any) -> "Project | None":
    """Return the project that is in `folder`, a path on the machine where it is deployed."""
    ev, projects = survey.ev, survey.projects
    if isinstance(folder, str | PurePosixPath) and str(folder):
        found = ev.files.locate(str(folder), ev.place.file)
        for candidate in [found, *ancestors(found)] if found is not None else []:
            if inside := [p for p in projects if (p.root.folder or ".") == (candidate or ".")]:
                return inside[0]
        words = set(PurePosixPath(folder).parts)
        named = [p for p in projects if words & {p.root.name, posixpath.basename(p.root.folder)}]
        projects = named or projects
    if len(projects) == 1:
        return projects[0]
    problem = (
        "which of the dbt projects it runs is not known"
        if projects
        else "the dbt project that it runs is not in the repository"
    )
    survey.gap(causes.UNKNOWN_SELECTION, problem)
    return None


def run_command(survey: Survey, words: list[str], folder: Any) -> None:
    """Record `dbt WORDS` as the work of the current tasks."""
    given: defaultdict[str, list[str]] = defaultdict(list)
    flag = command = ""
    for word in words:
        if word.startswith("-"):
            flag, _, word = word.partition("=")
            flag = _FLAGS.get(flag, flag)
            if not word:
                continue
        if re.match(r"\d?[<>]", word):
            break
        if _TAKE_A_VALUE.fullmatch(flag) or flag in _TAKE_MANY:
            given[flag].append(word)
            flag = flag if flag in _TAKE_MANY else ""
        elif not command:
            command = word
        elif HOLE.match(word):
            survey.gap(causes.UNKNOWN_SELECTION, f"dbt {command} gets {word} at run time")
            return
    if command not in COMMANDS:
        return
    folder = posixpath.join(str(folder or ""), *given["--project-dir"])
    if project := find_project(survey, folder):
        parser = Parser(survey, project)
        chosen = parser.arguments(given["--select"], given["--exclude"], given["--selector"])
        if kinds := given["--resource-type"]:
            chosen &= parser.union([f"resource_type:{kind}" for kind in kinds])
        chosen -= parser.union([f"resource_type:{k}" for k in given["--exclude-resource-type"]])
        record_run(survey, parser, command, chosen)


def record_run(survey: Survey, parser: Parser, command: str, chosen: Selection) -> None:
    if command != "test":
        chosen &= parser.built_by(command)
    id = chosen.record(survey)
    for task in survey.tasks:
        survey.add("runs_dbt", task, "tests" if command == "test" else "builds", id)
