"""`AssetSelection`, and its two kinds of string."""

from __future__ import annotations

import ast
import re
from functools import reduce
from typing import Any

from ...python.text import has_hole
from ...python.values import PASS, Call, Model, Native, Unknown, flattened
from .. import causes
from ..selection import ANY_DEPTH, Criterion, Selection, Term, globbing
from ..survey import Survey
from .assets import DAG, Assets, path_of, paths_of
from .dbt_assets import DbtAssets

EVERYTHING = Selection.of(Criterion(DAG, "all"))
_OPERATORS = {
    ast.BitOr: Selection.__or__,
    ast.BitAnd: Selection.__and__,
    ast.Sub: Selection.__sub__,
}
_TOKEN = re.compile(
    r'\s*((?:\w+:)(?:"[^"]*"|[\w*/.-]+)(?:=(?:"[^"]*"|[\w*/.-]+))?|\d*\+\d*|[\w/.-]+|\S)'
)
_OLD_STYLE = re.compile(r"(\*|\+*)([\w/.-]+)(\*|\+*)")


class Chosen(Model):
    def __init__(self, survey: Survey, selection: Selection) -> None:
        self._survey = survey
        self.selection = selection

    def operate(self, operator: type[ast.AST], other: Any, is_left: bool) -> Any:
        if operator not in _OPERATORS:
            return PASS
        sides = [self.selection, selection_of(self._survey, other)][:: 1 if is_left else -1]
        graphs = {part.graph for side in sides for term in side.terms for part in term.parts}
        if operator is not ast.BitOr and len(graphs) > 1:
            return Chosen(
                self._survey, unknown(self._survey, "a selection of dbt nodes and other assets")
            )
        return Chosen(self._survey, _OPERATORS[operator](*sides))

    def attribute(self, name: str) -> Any:
        if name in ("upstream", "downstream"):
            return Native(lambda call: Chosen(self._survey, self._reaching(name, call)))
        if name in ("without_checks", "required_multi_asset_neighbors", "materializable"):
            return Native(lambda _: self)
        return PASS

    def _reaching(self, name: str, call: Call) -> Selection:
        depth = call.get(0, "depth")
        way = "parents" if name == "upstream" else "children"
        found = reaching(
            self._survey, self.selection, way, depth if isinstance(depth, int) else ANY_DEPTH
        )
        return found - self.selection if call.get(1, "include_self") is False else found


def unknown(survey: Survey, what: str) -> Selection:
    survey.gap(causes.UNKNOWN_SELECTION, f"{what} is not resolved")
    return Selection()


def reaching(survey: Survey, selection: Selection, way: str, depth: int) -> Selection:
    if any(len(term.parts) > 1 or term.vetoes or term.parts[0].reach for term in selection.terms):
        unknown(survey, "what lies beyond a compound selection")
        return selection
    if any(term.parts[0].graph != DAG for term in selection.terms):
        unknown(survey, "what lies beyond the dbt project in this selection")
    return Selection(
        tuple(Term((t.parts[0]._replace(reach=((way, depth),)),)) for t in selection.terms)
    )


def made_by(survey: Survey, method: str, call: Call) -> Selection:
    """`AssetSelection.method(...)`."""
    match method:
        case "all":
            return EVERYTHING
        case "assets" | "keys":
            return _of_assets(survey, call.args)
        case "groups" | "kind":
            return _labelled(survey, method.removesuffix("s"), [str(v) for v in call.args])
        case "key_prefixes":
            return _labelled(survey, "prefix", ["/".join(path_of(v)) for v in call.args])
        case "tag":
            return _labelled(survey, "tag", [f"{call.get(0, 'key')}={call.get(1, 'value')}"])
        case "tag_string":
            return _labelled(survey, "tag", ["=".join(str(call.get(0)).partition("=")[::2])])
        case "from_string" | "from_coercible":
            return selection_of(survey, call.get(0))
        case "all_asset_checks" | "checks" | "checks_for_assets":
            return Selection()
    return unknown(survey, f"AssetSelection.{method}")


def _labelled(survey: Survey, method: str, texts: list[str]) -> Selection:
    if any(map(has_hole, texts)):
        unknown(survey, "a selection that is known only at run time")
    return Selection.of(*(Criterion(DAG, method, str(text)) for text in texts))


def _of_assets(survey: Survey, items: list[Any]) -> Selection:
    of_dbt = [item for item in flattened(items) if isinstance(item, DbtAssets)]
    keys = paths_of([item for item in items if item not in of_dbt])
    # An asset that is given itself is found, even if its key has a placeholder.
    own = {spec.key for item in flattened(items) if isinstance(item, Assets) for spec in item.specs}
    found = _labelled(survey, "key", ["/".join(key) for key in keys if key not in own])
    found |= Selection.of(*(Criterion(DAG, "key", "/".join(key)) for key in keys if key in own))
    return reduce(Selection.__or__, (item.selection for item in of_dbt), found)


def selection_of(survey: Survey, value: Any) -> Selection:
    found = Selection()
    for item in flattened(value):
        if isinstance(item, Chosen):
            found |= item.selection
        elif isinstance(item, str):
            found |= _parsed(survey, str(item))
        elif isinstance(item, Unknown):
            unknown(survey, "a selection that is known only at run time")
        else:
            found |= _of_assets(survey, [item])
    return found


def _parsed(survey: Survey, text: str) -> Selection:
    if old := _OLD_STYLE.fullmatch(text):
        ends = (("parents", old[1]), ("children", old[3]))
        reach = tuple((way, ANY_DEPTH if s == "*" else len(s)) for way, s in ends if s)
        return Selection.of(Criterion(DAG, "key", old[2], reach=reach))
    parser = _Parser(survey, _TOKEN.findall(text))
    try:
        found = parser.either()
        return found if not parser.tokens else unknown(survey, f"the selection {text}")
    except (IndexError, ValueError):
        return unknown(survey, f"the selection {text}")


class _Parser:
    """`+key:"a" and not (group:b or tag:c=d)`."""

    def __init__(self, survey: Survey, tokens: list[str]) -> None:
        self._survey = survey
        self.tokens = tokens

    def _takes(self, pattern: str) -> str:
        fits = self.tokens and re.fullmatch(pattern, self.tokens[0], re.IGNORECASE)
        return self.tokens.pop(0) if fits else ""

    def either(self) -> Selection:
        found = self._both()
        while self._takes("or"):
            found |= self._both()
        return found

    def _both(self) -> Selection:
        found = self._one()
        while self._takes("and"):
            found &= self._one()
        return found

    def _one(self) -> Selection:
        if self._takes("not"):
            return EVERYTHING - self._one()
        up = self._takes(r"\d*\+")
        core = self._core()
        found = Selection()
        for way, sign in (("parents", up), ("children", self._takes(r"\+\d*"))):
            if sign:
                found |= reaching(self._survey, core, way, int(sign.strip("+") or ANY_DEPTH))
        return found if found.terms else core

    def _core(self) -> Selection:
        if self._takes(r"\("):
            found = self.either()
            self._takes(r"\)")
            return found
        if self._takes(r"\*"):
            return EVERYTHING
        method, value = self.tokens.pop(0).replace('"', "").split(":", 1)
        if method not in ("key", "group", "tag", "kind"):
            raise ValueError
        return Selection.of(
            globbing(DAG, method, value + "=" * (method == "tag" and "=" not in value))
        )
