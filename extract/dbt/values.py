"""Jinja in the values of YAML files."""

from typing import Any

from ..facts import Facts
from . import causes
from .documents import line_of
from .jinja.rendering import Rendering, describe
from .jinja.templates import Templates
from .packages import Package
from .project import Project

# dbt renders these only when it runs them.
_RENDERED_LATE = ("hook", "sql_header", "vars")


class Values:
    def __init__(self, templates: Templates, project: Project, facts: Facts) -> None:
        self.templates = templates
        self.project = project
        self.facts = facts
        self._known: dict[tuple[str, str], tuple[Any, Rendering]] = {}

    def of(self, value: Any, package: Package, file: str, line: int = 1) -> Any:
        """Return `value` with each template in it rendered; None for one that fails."""
        if isinstance(value, str):
            return self.traced(value, package, file, line)[0] if "{" in value else value
        if isinstance(value, list):
            return [self.of(item, package, file, line) for item in value]
        if isinstance(value, dict):
            line = line_of(value, line)
            return {
                key: item
                if str(key).endswith(_RENDERED_LATE)
                else self.of(item, package, file, line)
                for key, item in value.items()
            }
        return value

    def traced(self, text: str, package: Package, file: str, line: int) -> tuple[Any, Rendering]:
        """Return the value of a template, and what it used."""
        if (package.name, text) not in self._known:
            rendering = Rendering(self.templates, self.project, package)
            try:
                with rendering.active() as templates:
                    value = templates.value(text)
            except Exception as error:
                self.facts.gap(file, line, causes.NOT_RENDERED, describe(error))
                value = None
            if isinstance(value, str) and "\x02" in value:
                for gap in rendering.gaps:
                    self.facts.gap(file, line, gap.cause, gap.reason)
                value = None
            self._known[package.name, text] = value, rendering
        return self._known[package.name, text]
