"""What users' programs may rely on. A line of surface.txt is never changed or removed.

After adding to the surface, write the file again: python tests/product/test_surface.py
"""

import dataclasses
import inspect
from pathlib import Path

import click
import konstruct
from konstruct.cli import konstruct as commands
from konstruct.datalog.library import library_with_places
from konstruct.extract import settings
from konstruct.extract.terms import definitions

ROOT = Path(__file__).parents[2]
PINNED = Path(__file__).with_name("surface.txt")


def command_lines():
    context = click.Context(commands)
    for name in commands.list_commands(context):
        yield f"command {name}"
        for parameter in commands.get_command(context, name).params:
            for spelling in (*parameter.opts, *parameter.secondary_opts):
                yield f"command {name} {spelling}"
            for choice in getattr(parameter.type, "choices", ()):
                yield f"command {name} {parameter.opts[-1]} {choice}"


def python_lines():
    for name in konstruct.__all__:
        public = getattr(konstruct, name)
        yield f"class {name}"
        for field in dataclasses.fields(public) if dataclasses.is_dataclass(public) else ():
            yield f"class {name} .{field.name}"
    for name, method in inspect.getmembers(konstruct.Project, inspect.isroutine):
        if name == "__init__" or not name.startswith("_"):
            yield f"method {name}"
            parameters = inspect.signature(method).parameters.values()
            for at, parameter in enumerate(p for p in parameters if p.name != "self"):
                place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else at + 1
                default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
                yield f"method {name} {place}: {parameter.name}{default}"


def relation_lines():
    for name, declaration in library_with_places().relations.items():
        if "public" in declaration.tags:
            yield f"relation {name}({', '.join(declaration.columns)})"


def file_lines():
    yield from (f"konstruct.toml {key}" for key in settings._KEYS)
    yield from (f"konstruct.toml dbt.{key}" for key in settings._DBT_KEYS)
    yield from (f"definitions.yml {key}" for key in definitions.KEYS)
    yield from (f"check {path.stem}" for path in (ROOT / "queries/checks").glob("*.dl"))


def surface():
    return sorted({*command_lines(), *python_lines(), *relation_lines(), *file_lines()})


def test_the_public_surface_is_the_pinned_one():
    assert surface() == PINNED.read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    PINNED.write_text("\n".join([*surface(), ""]), encoding="utf-8")
