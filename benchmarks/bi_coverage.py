"""Print how many of each repository's BI fields are linked to their columns, as a Markdown table.

    python benchmarks/bi_coverage.py REPOSITORY... [--misses]

Each repository is built where it is. What a field refers to is found here by a plain search of
its text, not by the readers. A field is linked if an edge leads to it from every name in its text.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import lkml
from konstruct import Project
from konstruct.extract.looker import causes as looker
from konstruct.extract.powerbi import causes as powerbi

# Tables whose rows are typed in or generated have no column to be linked to.
MADE_UP = re.compile(
    r"#table|Table\.FromRows|List\.Dates|calculationGroup|IsParameterQuery"
    r"|= calculated[^=]*source =[\s`]*(?i:DATATABLE|CALENDAR|GENERATESERIES|INFO\.|\{)"
)
TMDL_FIELD = re.compile(
    r"^\t(measure|column) ('(?:[^']|'')*'|[^\s=]+) *(=.*(?:\n(?:\t\t\t.*|\s*?$))*)?", re.MULTILINE
)


class Field(NamedTuple):
    # The last parts of the ids of the relations that may have it.
    owners: tuple[str, ...]
    # A pattern for the names of the columns that it gives.
    name: str
    # The names that it refers to. With none, any one column will do.
    reads: set[str]


def looker_fields(files: list[Path]) -> Iterator[Field]:
    views = [view for file in files for view in _loaded(file).get("views", [])]
    heirs = defaultdict(set)
    for view in views:
        for parent in (name for names in view.get("extends__all", []) for name in names):
            heirs[parent].add(view["name"].lstrip("+"))
    inputs = {
        f["name"].lower() for v in views for k in ("parameters", "filters") for f in v.get(k, [])
    }
    for view in views:
        owners = [view["name"].lstrip("+")]
        for owner in owners:
            owners += heirs[owner] - set(owners)
        is_layer = view["name"].startswith("+") or "extends__all" in view
        for kind in ("dimensions", "dimension_groups", "measures"):
            for field in view.get(kind, []):
                name, reads = field["name"].lower(), _looker_reads(field) - inputs
                is_implicit = not (is_layer or {"sql", "case", "sql_latitude"} & field.keys())
                if reads or (is_implicit and kind == "dimensions"):
                    name = rf"{name}_\w+|\w+s_{name}" if kind == "dimension_groups" else name
                    yield Field(tuple(o.lower() for o in owners), name, reads)


def _loaded(file: Path) -> dict[str, Any]:
    try:
        return lkml.load(file.read_text("utf-8-sig"))
    except (SyntaxError, KeyError):
        print(f"    not counted, since lkml alone cannot parse it: {file}")
        return {}


def _looker_reads(field: dict[str, Any]) -> set[str]:
    texts = [text for key, text in field.items() if key.startswith("sql")]
    texts += [when["sql"] for when in field.get("case", {}).get("whens", [])]
    sql = re.sub(r"--.*|(?s:/\*.*?\*/)", "", "\n".join(texts)).lower()
    names = re.findall(r'\$\{table\}\.[`"]?(\w+)|\$\{(?:\w+\.)?(\w+)\}', sql)
    reads = {column or other for column, other in names} - {"table", "sql_table_name", "extended"}
    filters = [
        entry
        for group in field.get("filters__all", [])
        if isinstance(group, list)
        for entry in group
    ]
    return reads | {name.rpartition(".")[2].lower() for entry in filters for name in entry}


def powerbi_fields(files: list[Path]) -> Iterator[Field]:
    for file in files:
        text = file.read_text("utf-8-sig")
        if not (table := re.search(r"^table (.*)", text, re.MULTILINE)):
            continue
        model = file.parents[2].name.rpartition(".")[0]
        owner = ".".join(_unquoted(name).replace(".", "_") for name in (model, table[1]))
        for _, name, dax in TMDL_FIELD.findall(text):
            own = {label.lower() for label in re.findall(r'"([^"]*)"', dax)}
            code = re.sub(r'"[^"]*"|(?://|--).*|(?s:/\*.*?\*/)', "", dax)
            reads = {found.lower() for found in re.findall(r"(?<!\.)\[([^\]]+)\]", code)} - own
            if reads or not (dax or MADE_UP.search(text)):
                yield Field((owner,), re.escape(_unquoted(name)), reads)


def _unquoted(name: str) -> str:
    return name.strip().removeprefix("'").removesuffix("'").replace("''", "'").lower()


def measure(root: Path, show_misses: bool) -> str:
    project = Project(root)
    sources: dict[tuple[str, str], set[str]] = defaultdict(set)
    for _, read, relation, name, kind in project.edges().itertuples(index=False):
        if kind in ("copy", "modify"):
            parts = relation.split(".")
            for owner in (parts[-1], ".".join(parts[-2:])):
                sources[owner, name].add(read)
    by_owner = defaultdict(dict)
    for (owner, name), reads in sources.items():
        by_owner[owner][name] = reads

    def is_linked(field: Field) -> bool:
        columns = (item for owner in field.owners for item in by_owner[owner].items())
        found = {r for name, reads in columns if re.fullmatch(field.name, name) for r in reads}
        return bool(found) and field.reads <= found

    files = [f for f in root.rglob("*") if not any(p[0] == "." for p in f.relative_to(root).parts)]
    lookml = [file for file in files if file.suffix in (".lkml", ".lookml")]
    tmdl = [file for file in files if file.suffix == ".tmdl" and "definition" in file.parts]
    fields = [
        *looker_fields([file for file in lookml if file.suffix == ".lkml"]),
        *powerbi_fields([file for file in tmdl if file.parent.name == "tables"]),
    ]
    misses = [field for field in fields if not is_linked(field)]
    warnings = project.table("warning")
    unread = set(warnings.file[warnings.cause.isin([looker.SYNTAX.title, powerbi.SYNTAX.title])])
    count, linked = len(lookml) + len(tmdl), len(fields) - len(misses)
    cells = [root.resolve().name, f"{count - len(unread)} of {count}", f"{len(fields):,}"]
    cells += [f"{linked:,} ({linked / max(1, len(fields)):.1%})", str(len(warnings))]
    listed = [f"\n    {f.owners[0]}: {f.name} <- {sorted(f.reads)}" for f in misses if show_misses]
    return f"| {' | '.join(cells)} |" + "".join(listed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the fields that are not linked")
    arguments = parser.parse_args()
    print("| Repository | Files parsed | Fields that refer to a column | Linked | Warnings |")
    print("|---|--:|--:|--:|--:|")
    for root in arguments.repositories:
        print(measure(root, arguments.misses), flush=True)


if __name__ == "__main__":
    main()
