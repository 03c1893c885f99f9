"""Gather a file and all that it includes into one program, not yet checked."""

from collections.abc import Callable
from pathlib import Path

from ..errors import DatalogError
from .parser import Include, Input, Once, Output, parse
from .syntax import Declaration, Place, Program, Rule, TypeDeclaration

MAX_PROGRAM_BYTES = 2_000_000
_MAX_INCLUDE_DEPTH = 50


def read_text(path: Path, place: Place | None = None) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            content = file.read(MAX_PROGRAM_BYTES + 1)
        if len(content) > MAX_PROGRAM_BYTES:
            raise DatalogError(
                f"{path} is over the limit of {MAX_PROGRAM_BYTES // 10**6} MB for a program. "
                "Load large sets of facts with `.input`.",
                place,
            )
        return content
    except OSError as error:
        raise DatalogError(f"Cannot read {path}: {error.strerror}.", place) from None
    except UnicodeDecodeError:
        raise DatalogError(f"{path} is not UTF-8 text. Save it as UTF-8.", place) from None


def read_program(text: str, path: Path, in_scope: Callable[[Path], bool]) -> Program:
    """Parse `text`, the content of `path`. Includes that are `in_scope` already are skipped."""
    program = Program()
    entered: set[Path] = set()

    def read(text: str, path: Path, depth: int) -> None:
        for item in parse(text, str(path)):
            match item:
                case Once():
                    entered.add(path.resolve())
                case Include():
                    include(path.parent / item.path, item.place, depth + 1)
                case Input():
                    program.inputs.append(item.directive)
                case Output():
                    program.outputs.append(item.directive)
                case Rule():
                    program.rules.append(item)
                case Declaration():
                    _refuse_repeat(item, program.relations.get(item.name))
                    program.relations[item.name] = item
                case TypeDeclaration():
                    _refuse_repeat(item, program.types.get(item.name))
                    program.types[item.name] = item

    def include(path: Path, place: Place, depth: int) -> None:
        if path.resolve() in entered or in_scope(path):
            return
        if depth > _MAX_INCLUDE_DEPTH:
            raise DatalogError(f"{path.name} includes itself. Start it with `.once`.", place)
        read(read_text(path, place), path, depth)

    read(text, path, 0)
    return program


def _refuse_repeat(
    item: Declaration | TypeDeclaration, first: Declaration | TypeDeclaration | None
) -> None:
    if first:
        where = f"{first.place.file}:{first.place.line}"
        hint = " Start that file with `.once`." if first.place == item.place else ""
        raise DatalogError(f"`{item.name}` is already declared at {where}.{hint}", item.place)
