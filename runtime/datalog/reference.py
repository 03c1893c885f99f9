"""The library's relations and types as documentation, taken from the comments in rules/."""

from typing import NamedTuple

from .language.syntax import Declaration
from .library import library_with_places


class Section(NamedTuple):
    title: str
    introduction: str
    relations: list[Declaration]


def sections() -> list[Section]:
    """Every documented relation, the stable ones first."""
    documented = [each for _, each in sorted(library_with_places().relations.items()) if each.doc]
    return [
        Section(
            "Stable relations",
            "Queries can rely on these from one release to the next.",
            [each for each in documented if "public" in each.tags],
        ),
        Section(
            "Other relations",
            "Queries can use these too, but a release may change them.",
            [each for each in documented if "public" not in each.tags],
        ),
    ]


def types() -> dict[str, str]:
    return {name: each.doc for name, each in library_with_places().types.items() if each.doc}


def signature(declaration: Declaration) -> str:
    attributes = ", ".join(f"{each.name}: {each.type}" for each in declaration.attributes)
    return f"{declaration.name}({attributes})"


def meaning(declaration: Declaration) -> str:
    attribute, *values = declaration.tags.get("values", "").split() or [""]
    unsaid = any(value not in declaration.doc for value in values)
    return declaration.doc + (f" `{attribute}` is one of {', '.join(values)}." if unsaid else "")


def storage(declaration: Declaration) -> str:
    """How facts.duckdb has the relation."""
    return "table" if declaration.table else "view" if "view" in declaration.tags else "on demand"


def markdown() -> str:
    """The text of docs/relations.md."""

    def row(*cells: str) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

    lines = [
        "# Relations",
        "",
        "<!-- Generated from the comments in rules/ by "
        "`konstruct datalog --schema --format markdown > docs/relations.md`. -->",
        "",
        "These are in scope in every [Datalog query](datalog.md). Any DuckDB client can read the",
        "tables and views in `konstruct-out/facts.duckdb`; a relation on demand is derived when a",
        "query asks for it.",
    ]
    for section in sections():
        lines += ["", f"## {section.title}", "", section.introduction, ""]
        lines += [row("Relation", "One row means", "Kept as"), "|---|---|---|"]
        lines += [row(f"`{signature(e)}`", meaning(e), storage(e)) for e in section.relations]
    lines += ["", "## Types", "", "`symbol` is text and `number` a 64-bit integer.", ""]
    lines += [row("Type", "Meaning"), "|---|---|"]
    lines += [row(f"`{name}`", doc) for name, doc in types().items()]
    return "\n".join([*lines, ""])
