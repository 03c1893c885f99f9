"""Imports. A module of the repository is evaluated; any other is unknown."""

from __future__ import annotations

import ast
import posixpath
from typing import TYPE_CHECKING, Any

from . import causes
from .values import Module, Scope, Unknown

if TYPE_CHECKING:
    from .evaluator import Evaluator


def run(ev: Evaluator, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
    if isinstance(node, ast.Import):
        for alias in node.names:
            module, top = find(ev, alias.name, scope.file), alias.name.partition(".")[0]
            if not alias.asname and top != alias.name:
                module = _top_package(ev, module, alias.name) or Unknown(top, top)
            scope.names[alias.asname or top] = module
        return
    module = _relative(ev, node, scope) if node.level else find(ev, node.module or "", scope.file)
    for alias in node.names:
        if alias.name != "*":
            scope.names[alias.asname or alias.name] = ev.attribute(module, alias.name)
        elif isinstance(module, Module):
            scope.names |= {n: v for n, v in module.scope.names.items() if not n.startswith("_")}
            scope.starred += module.scope.starred
        else:
            scope.starred.append(module)


def find(ev: Evaluator, name: str, near: str) -> Any:
    path = ev.files.module(name, near)
    return Unknown(name.rpartition(".")[2], name) if path is None else ev.load(path, name)


def _top_package(ev: Evaluator, module: Any, name: str) -> Module | None:
    if not isinstance(module, Module):
        return None
    path = module.scope.file if module.folder is None else module.folder
    return ev.load(path.rsplit("/", name.count("."))[0])


def _relative(ev: Evaluator, node: ast.ImportFrom, scope: Scope) -> Any:
    path: str | None = scope.file
    for _ in range(node.level):
        path = posixpath.dirname(path or "")
    for name in node.module.split(".") if node.module else ():
        path = None if path is None else ev.files.member(path, name)
    return Unknown(path=f"?{node.module}") if path is None else ev.load(path)


def run_notebook(ev: Evaluator, written: str, scope: Scope) -> None:
    for suffix in ("", ".py", ".ipynb"):
        file = ev.files.locate(written + suffix, scope.file)
        if file in ev.files.files and file.endswith((".py", ".ipynb")):
            scope.names |= ev.load(file).scope.names
            return
    ev.gap(causes.NOT_FOLLOWED, "%run names a notebook that is not in the repository")
