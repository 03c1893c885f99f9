"""Reads and parses configuration files, and records those that are broken."""

import json
import posixpath
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

import yaml

from ...dbt.documents import parse_yaml
from ...facts import Cause, Facts
from ...files.workspace import Workspace
from ...python.text import Place
from .. import causes


class ConfigFiles:
    def __init__(self, workspace: Workspace, facts: Facts) -> None:
        self.workspace = workspace
        self.facts = facts
        # The files with a gap that could hide the loader of any source.
        self.unsure: set[str] = set()
        # The files that another names, and that are read as part of it.
        self.included: set[str] = set()

    def gap(self, place: Place, cause: Cause, reason: str) -> None:
        self.facts.gap(*place, cause, reason)
        self.unsure.add(place.file)

    def text(self, file: str) -> str:
        return self.workspace.read(file, self.facts) or ""

    def matching(self, folder: str, patterns: list[str]) -> list[str]:
        """Return the files that fit globs which start at `folder`."""
        found: list[str] = []
        for pattern in patterns:
            glob = posixpath.normpath(posixpath.join(folder, pattern))
            forms = {glob, glob.replace("**/", "")}
            found += [
                file
                for file in self.workspace.files
                if any(fnmatchcase(file, form) for form in forms)
                if "**" in glob or file.count("/") == glob.count("/")
            ]
        return list(dict.fromkeys(found))

    def load(self, file: str) -> Any:
        return self.parse(self.text(file), file, file.lower().endswith(".json"))

    def parse(self, text: str, file: str, is_json: bool) -> Any:
        """Return the document, or None with a gap. A parser's own words may quote a secret."""
        try:
            if not is_json:
                return parse_yaml(text)
            document = json.loads(text)
            # JSON is nearly always YAML too, whose parser knows the lines.
            with suppress(yaml.YAMLError, ValueError):
                return parse_yaml(text.replace("\t", " "))
            return document
        except json.JSONDecodeError as error:
            line, problem = error.lineno, f"this is not valid JSON: {error.msg}"
        except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            wording = getattr(error, "problem", None) or str(error).partition("\n")[0]
            line = mark.line + 1 if mark else 1
            problem = "this is not valid YAML: " + re.split("['\"]", wording)[0].rstrip(" :")
        self.gap(Place(file, line), causes.BROKEN, problem)
        return None
