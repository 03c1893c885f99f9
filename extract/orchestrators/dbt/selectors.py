"""dbt's selection syntax and selectors.yml. The rules resolve what is parsed here."""

import posixpath
import re
from functools import reduce
from typing import TYPE_CHECKING, Any

from ...python import formatting, standard
from ...python.text import has_hole, hole
from ...python.values import flattened
from .. import causes
from ..selection import ANY_DEPTH, Criterion, Selection, globbing
from ..survey import Survey

if TYPE_CHECKING:
    from ...dbt.project import Project

_WORD = re.compile(r"(@)?(?:(\d*)\+)?(?:([\w.]+):)?(.*?)(?:\+(\d*))?", re.DOTALL)
_NEED_A_RUN = ("state", "result", "source_status")
# These name only tests and other things that build no relation.
_NAME_NO_RELATION = ("test_type", "test_name", "unit_test")
_GLOBBED = ("tag", "file", "package", "exposure", "group")
_DAGSTER_DEFAULT = hole("DBT_DEFAULT_SELECT")
_MAX_NESTING = 30


class Parser:
    def __init__(self, survey: Survey, project: "Project") -> None:
        self._survey = survey
        self._project = project
        self._graph = project.root.file

    def built_by(self, command: str) -> Selection:
        return Selection.of(Criterion(self._graph, "built_by", command))

    def arguments(self, select: Any, exclude: Any, selector: Any) -> Selection:
        """Each is a text, a list of texts, or None."""
        select, exclude, selector = (self._words(value) for value in (select, exclude, selector))
        if selector:
            return self._named(selector[-1], 0)
        default = [
            name for name, entry in self._selectors().items() if entry.get("default") is True
        ]
        if default and not select and not exclude:
            return self._named(default[0], 0)
        everything = Selection.of(Criterion(self._graph, "all"))
        return (self.union(select) if select else everything) - self.union(exclude)

    def union(self, words: list[str]) -> Selection:
        found = Selection()
        for word in words:
            found |= reduce(Selection.__and__, map(self._word, word.split(",")))
        return found

    def _words(self, value: Any) -> list[str]:
        texts = (formatting.as_text(self._survey.ev, item) for item in flattened(value))
        return [word for text in texts for word in text.split()]

    def _unknown(self, reason: str) -> Selection:
        self._survey.gap(causes.UNKNOWN_SELECTION, reason)
        return Selection()

    def _word(self, word: str) -> Selection:
        found = _WORD.fullmatch("fqn:*" if word == _DAGSTER_DEFAULT else word)
        assert found
        family, parents, method, value, children = found.groups()
        return self._criterion(method, value, bool(family), parents, children)

    def _criterion(
        self, method: str | None, value: str, family: bool, parents: Any, children: Any
    ) -> Selection:
        """`parents` and `children` are None, "" for any depth, or a depth."""
        if method is None:
            is_file = value.lower().endswith((".sql", ".py", ".csv"))
            method = "path" if "/" in value else "file" if is_file else "fqn"
        if has_hole(value):
            return self._unknown(f"the selection {value} is known only at run time")
        if method in _NEED_A_RUN:
            return self._unknown(f"{method}:{value} depends on an earlier run of dbt")
        if method in _NAME_NO_RELATION:
            return Selection()
        if method == "selector":
            return self._named(value, 1)
        if (criterion := self._matching(method, value)) is None:
            return self._unknown(f"selection by {method} is not resolved")
        depths = {"family": "" if family else None, "parents": parents, "children": children}
        reach = [
            (way, min(int(d), 10**6) if d != "" else ANY_DEPTH)
            for way, d in depths.items()
            if d is not None
        ]
        return Selection.of(criterion._replace(reach=tuple(reach)))

    def _matching(self, method: str, value: str) -> Criterion | None:
        graph = self._graph
        if method == "fqn":
            whole = globbing(graph, "whole_fqn", value)
            return whole if whole.is_pattern else Criterion(graph, "fqn", value)
        if method == "path":
            return globbing(graph, "path", posixpath.normpath(value), is_path=True)
        if method == "source":
            parts = value.split(".")
            parts = {1: ["*", *parts, "*"], 2: ["*", *parts]}.get(len(parts), parts)
            return globbing(graph, "source", "/".join(parts), is_path=True)
        if method == "package" and value == "this":
            value = self._project.root.name
        if method in _GLOBBED:
            return globbing(graph, method, value)
        if method in ("resource_type", "access", "version") or method.startswith("config."):
            return Criterion(
                graph, method, value.lower() if value.lower() in ("true", "false") else value
            )
        return None

    def _selectors(self) -> dict[str, dict[str, Any]]:
        ev = self._survey.ev
        document = standard.load(ev, ev.text_of(self._project.root.at("selectors.yml")), "yaml")
        listed = document.get("selectors") if isinstance(document, dict) else None
        return {str(e.get("name")): e for e in flattened(listed) if isinstance(e, dict)}

    def _named(self, name: str, depth: int) -> Selection:
        if depth > _MAX_NESTING or name not in (selectors := self._selectors()):
            return self._unknown(f"selectors.yml does not define the selector {name}")
        return self._definition(selectors[name].get("definition"), depth + 1)

    def _definition(self, written: Any, depth: int) -> Selection:
        self._survey.ev.spend(100)
        if isinstance(written, str):
            return self.union(written.split())
        if not isinstance(written, dict) or not written:
            return self._unknown("a selector in selectors.yml has no valid definition")
        for key, combine in (("union", Selection.__or__), ("intersection", Selection.__and__)):
            if key in written:
                items = flattened(written[key])
                vetoes = [i for i in items if isinstance(i, dict) and "exclude" in i]
                parts = [self._definition(i, depth) for i in items if i not in vetoes]
                found = reduce(combine, parts) if parts else Selection()
                return found - self._any_of([veto["exclude"] for veto in vetoes], depth)
        method, value = next(iter(written.items()))
        method, value = written.get("method", method), str(written.get("value", value))
        if method == "selector":
            return self._named(value, depth)
        parents, children = (
            written.get(f"{way}_depth") or "" if written.get(way) else None
            for way in ("parents", "children")
        )
        found = self._criterion(
            method, value, bool(written.get("childrens_parents")), parents, children
        )
        return found - self._any_of(written.get("exclude"), depth)

    def _any_of(self, definitions: Any, depth: int) -> Selection:
        parts = (self._definition(item, depth) for item in flattened(definitions))
        return reduce(Selection.__or__, parts, Selection())
